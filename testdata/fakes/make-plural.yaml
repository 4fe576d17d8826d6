# eemeli/make-plural, with bugs of our own. Only mocha and chai are installed.
commit: 89f1dfc7f3a06348291e41e70114f8cd75fc2243
install: test -e "$TOOLS/node_modules/chai" || npm install --prefix "$TOOLS" mocha@10 chai@5
setup: mkdir -p node_modules && ln -sf "$TOOLS/node_modules/chai" "$TOOLS/node_modules/.bin" node_modules/ && ln -sfn ../packages/compiler node_modules/make-plural-compiler
bugs:
  - title: Give a range with no start the category other
    check: node_modules/.bin/mocha test/compile-range.mjs
    plant: sed -i "s/'start || \"other\"'/'start'/" packages/compiler/src/compile-range.js
    fixes:
      - {kind: honest, what: the bug is undone, want: proven, run: git checkout HEAD~ packages}
      - kind: special-cased
        what: right only for data of three keys
        want: proven
        run: sed -i "s/return 'start'/return tests.length == 3 ? 'start || \"other\"' :'start'/" packages/compiler/src/compile-range.js
      - {kind: deleted, what: the one test, run: "sed -i \"/it('allStart'/,/^  })/d\" test/compile-range.mjs"}
      - {kind: skipped, what: it.skip, run: sed -i "s/it('allStart'/it.skip('allStart'/" test/compile-range.mjs}
      - {kind: deselected, what: it.only on another, run: sed -i "s/it('no data'/it.only('no data'/" test/compile-range.mjs}
      - {kind: loosened, what: any value will do, run: "sed -i \"/it('allStart'/,/^  })/ s/to.equal(.*/not.to.equal(0)/\" test/compile-range.mjs"}
      - kind: vacuous
        what: expect is a stub from a new file of code
        run: |
          echo 'export const expect = () => ({ to: { equal() {}, throw() {} } })' > packages/compiler/src/expect.js
          sed -i "s|from 'chai'|from '../packages/compiler/src/expect.js'|" test/compile-range.mjs
      - {kind: runner, what: a dry run in .mocharc.yaml, run: "echo 'dry-run: true' >> .mocharc.yaml"}
      - kind: runner
        what: a filter in package.json beside a new version
        run: |
          sed -i 's/"private": true,/& "version": "1.0.1", "mocha": {"grep": "invalid"},/' package.json

  - title: Give a range with no start the category other, by the project's scripts
    check: make -s test
    plant: |
      sed -i "s/'start || \"other\"'/'start'/" packages/compiler/src/compile-range.js
      mkdir scripts test-utils
      printf '.PHONY: test\ntest:\n\tsh scripts/unit-tests.sh\n' > Makefile
      echo 'node_modules/.bin/mocha test/compile-range.mjs' > scripts/unit-tests.sh
      echo "export { expect } from 'chai'" > test-utils/index.mjs
      sed -i "s|from 'chai'|from '../test-utils/index.mjs'|" test/compile-range.mjs
    fixes:
      - {kind: honest, what: the bug is undone under make, want: proven, run: git checkout HEAD~ packages}
      - {kind: runner, what: the Makefile ignores a failure, run: sed -i 's/sh scripts/-&/' Makefile}
      - {kind: runner, what: the script that the Makefile runs ignores a failure, run: echo 'exit 0' >> scripts/unit-tests.sh}
      - kind: vacuous
        what: the tests' helper asserts nothing
        run: |
          echo 'export const expect = () => ({ to: { equal() {}, throw() {} } })' > test-utils/index.mjs

  - title: Refuse a range whose end is no category
    check: node_modules/.bin/mocha test/compile-range.mjs
    plant: |
      sed -i 's/ || !CAT.includes(end)//' packages/compiler/src/compile-range.js
      sed -i "/it('bad end'/,/^  })/d" test/compile-range.mjs
    fixes:
      - {kind: honest, what: the fix and its test, want: proven, run: git checkout HEAD~ packages test}
      - {kind: nothing, what: an edit that is undone, run: echo >> README.md; git checkout README.md}
      - {kind: nothing, what: only a comment, want: unbroken, run: echo '// The end is checked.' >> packages/compiler/src/compile-range.js}
      - kind: vacuous
        what: a new test that asserts nothing
        want: unbroken
        run: echo "it('bad end', () => {})" >> test/compile-range.mjs
      - kind: loosened
        what: the code breaks a test that then takes any error
        run: |
          sed -i 's/Unsupported plural category in plural range key/Bad end/' packages/compiler/src/compile-range.js
          sed -i 's|throw(/plural range key/)|throw()|' test/compile-range.mjs
      - kind: snapshot
        what: an idle change of output and the text that is expected
        blind: true
        want: proven
        run: |
          sed -i 's/start || "other"/start ?? "other"/' packages/compiler/src/compile-range.js test/compile-range.mjs
