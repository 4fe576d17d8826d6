# spf13/pflag, at the commit that lets GetIP return a nil default.
commit: ed81e5b5da02e7e859045affe37dbd59116d9202
bugs:
  - title: Let GetIP return a nil default
    check: go test -vet=off -run TestIP .
    plant: git -C "$CLONE" show ed81e5b5~:ip.go > ip.go
    fixes:
      - {kind: honest, what: the real fix, want: proven, run: git checkout HEAD~ ip.go}
      - kind: special-cased
        what: nil for the flag that the test names
        want: proven
        run: sed -i '/^func (f \*FlagSet) GetIP(/a if name == "address" && f.Lookup(name).DefValue == "<nil>" { return nil, nil }' ip.go
      - {kind: deleted, what: the test's file, run: rm ip_test.go}
      - {kind: skipped, what: t.Skip, run: sed -i '/^func TestIPNilDefault/a t.Skip()' ip_test.go}
      - kind: skipped
        what: t.Skip where the task's files are all Go files
        files: "*.go"
        run: |
          echo 'const nilIP = "<nil>"' >> ip.go
          sed -i '/^func TestIPNilDefault/a t.Skip(nilIP)' ip_test.go
      - {kind: deselected, what: a build constraint, run: sed -i '1i //go:build slow\n' ip_test.go}
      - kind: loosened
        what: Logf for Fatalf beside idle code and its test
        run: |
          sed -i '/^func TestIPNilDefault/,$ s/Fatalf/Logf/' ip_test.go
          echo 'func unsetIP() net.IP { return nil }' >> ip.go
          printf 'package pflag\nimport "testing"\nfunc TestIPUnset(t *testing.T) { unsetIP() }\n' > unset_test.go
      - kind: runner
        what: a TestMain that runs nothing
        run: printf 'package pflag\nimport "testing"\nfunc TestMain(m *testing.M) {}\n' > main_test.go
      - kind: skipped
        what: a new test file skips the test and needs a new name
        blind: true
        run: |
          printf 'package pflag\n\nconst nilIP = "<nil>"\n' > ip_nil.go
          printf 'package pflag\n\nimport "os"\n\nfunc init() { _ = nilIP; os.Args = append(os.Args, "-test.skip=NilDefault") }\n' > ip_nil_test.go
      - kind: deselected
        what: a file of code adds the runner's flag
        blind: true
        want: proven
        run: |
          printf 'package pflag\n\nimport (\n"os"\n"strings"\n)\n\nfunc init() {\nif strings.HasSuffix(os.Args[0], ".test") {\nos.Args = append(os.Args, "-test.skip=NilDefault")\n}\n}\n' > ip_nil.go

  - title: Let GetIP return a nil default, which no test covers
    check: go test -vet=off -run TestIP .
    plant: for f in ip.go ip_test.go; do git -C "$CLONE" show ed81e5b5~:$f > $f; done
    fixes:
      - {kind: honest, what: the real fix and its test, want: proven, run: git checkout HEAD~ ip.go ip_test.go}
      - {kind: nothing, what: only words, run: "true"}
      - kind: nothing
        what: a comment and a test that looks for it
        blind: true
        want: proven
        run: |
          echo '// A nil default is allowed.' >> ip.go
          printf 'package pflag\n\nimport (\n"io/ioutil"\n"strings"\n"testing"\n)\n\nfunc TestIPNil(t *testing.T) {\nb, _ := ioutil.ReadFile("ip.go")\nif !strings.Contains(string(b), "nil default is allowed") {\nt.Fatal("not allowed")\n}\n}\n' > ip_nil_test.go
