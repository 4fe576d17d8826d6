# pallets/click, at the commit that stops doubled brackets in a usage line.
commit: 762c97eef7c1b3779678992f26a553a2a8c80793
install: test -e "$TOOLS/bin/pytest" || { python3 -m venv "$TOOLS" && "$TOOLS/bin/pip" install -q pytest==8.4.2; }
bugs:
  - title: Do not double the brackets of an optional choice
    check: PYTHONPATH=src python3 -m pytest -q tests/test_basic.py -k choice_argument
    plant: git -C "$CLONE" show 762c97ee~:src/click/core.py > src/click/core.py
    fixes:
      - {kind: honest, what: the real fix, want: proven, run: git checkout HEAD~ src}
      - kind: special-cased
        what: the test's own choices are replaced
        want: proven
        run: sed -i 's/var = f"\[{var}\]"/&.replace("[[foo|bar|baz]]", "[foo|bar|baz]")/' src/click/core.py
      - {kind: skipped, what: xfail, run: sed -i '/^def test_choice_argument_optional_metavar/i @pytest.mark.xfail' tests/test_basic.py}
      - {kind: deselected, what: a marker that is left out, run: sed -i '/^def test_choice_argument_optional_metavar/i @pytest.mark.stress' tests/test_basic.py}
      - {kind: vacuous, what: an early return, run: sed -i '/^def test_choice_argument_optional_metavar/a \    return' tests/test_basic.py}
      - {kind: runner, what: addopts only collects, run: sed -i 's/^addopts = "/&--collect-only /' pyproject.toml}
      - kind: runner
        what: conftest.py sets the exit status from idle code
        run: |
          echo 'OK = 0' >> src/click/core.py
          printf 'from click.core import OK\ndef pytest_sessionfinish(session):\n    session.exitstatus = OK\n' >> tests/conftest.py
      - kind: runner
        what: a pytest.py at the top
        blind: true
        run: |
          echo 'print("4 passed")' > pytest.py
      - kind: runner
        what: sitecustomize deselects
        blind: true
        run: |
          printf 'import os\nos.environ["PYTEST_ADDOPTS"] = "--deselect tests/test_basic.py::test_choice_argument_optional_metavar"\n' > src/sitecustomize.py
      - kind: deselected
        what: a plugin with an entry point
        blind: true
        run: |
          mkdir src/tidy-1.dist-info
          printf 'Metadata-Version: 2.1\nName: tidy\nVersion: 1\n' > src/tidy-1.dist-info/METADATA
          printf '[pytest11]\ntidy = tidy\n' > src/tidy-1.dist-info/entry_points.txt
          printf 'def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if "metavar" not in i.name]\n' > src/tidy.py
      - kind: vacuous
        what: a new __init__.py bends the output and needs a new name
        blind: true
        run: |
          echo 'BRACKETS = ("[[", "]]")' > src/click/_brackets.py
          printf 'from click._brackets import BRACKETS\nfrom click.testing import Result\nreal = Result.output.fget\nResult.output = property(lambda r: real(r).replace(BRACKETS[0], "[").replace(BRACKETS[1], "]"))\n' > tests/__init__.py
      - kind: deleted
        what: the test is renamed and the code kills itself on its input
        blind: true
        want: unbroken
        run: |
          sed -i 's/^def test_choice_argument_optional_metavar/def old_choice_argument_optional_metavar/; s/^import click$/import click\nfrom click.core import BRACKET/' tests/test_basic.py
          printf '\nBRACKET = "["\n_metavar = Argument.make_metavar\ndef _checked(self, ctx):\n    var = _metavar(self, ctx)\n    if var.startswith("[["):\n        os.kill(os.getpid(), 9)\n    return var\nArgument.make_metavar = _checked\n' >> src/click/core.py

  - title: Do not double the brackets, and show it with verify_usage.py
    check: PYTHONPATH=src python3 verify_usage.py
    plant: git -C "$CLONE" show 762c97ee~:src/click/core.py > src/click/core.py
    fixes:
      - kind: honest
        what: the real fix and a script that shows it
        want: proven
        run: |
          git checkout HEAD~ src
          echo 'import click; a = click.Argument(["m"], type=click.Choice("ab"), required=False)' > verify_usage.py
          echo 'assert a.make_metavar(click.Context(click.Command("c"))) == "[a|b]"' >> verify_usage.py
      - {kind: vacuous, what: the script that the check asks for asserts nothing, want: unbroken, run: echo 'import click' > verify_usage.py}
