//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"baton/schema"
	"baton/teammate/model/scripted"
	"baton/teammate/sandbox"
)

// The test binary is also baton, so every test runs real processes.
func TestMain(m *testing.M) {
	testscript.Main(racesShown{m}, map[string]func(){
		"baton":    func() { injectFault(); main() },
		"repeater": repeater,
		"fake-acp": fakeAgent,
	})
}

// racesShown fails the tests for a race in any process that they start. A
// teammate that ended with one would only be started again.
type racesShown struct{ *testing.M }

var raceReports string // a folder

func (m racesShown) Run() int {
	var err error
	if raceReports, err = os.MkdirTemp("", "baton-races-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(raceReports)
	// The tests spend much of their time waiting for timers and the disk. A -parallel flag overrides this default.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	code := m.M.Run()
	reports, _ := filepath.Glob(raceReports + "/*")
	for _, path := range reports {
		text, _ := os.ReadFile(path)
		fmt.Printf("%s\n", text)
		code = 1
	}
	return code
}

// repeater runs baton for each line of its input, and ends each result with its exit code.
func repeater() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Printf("exit %d\n", run(strings.Split(lines.Text(), "\t")))
	}
}

var tiers = flag.String("tiers", "", "the tests that need more than Go and git, such as ollama,opencode")

var deskFace = flag.String("desk", os.Getenv("BATON_DESK"), "json has every call to a desk encoded and decoded")

// tier skips a test that was not asked for. One that was must not skip.
func tier(t testing.TB, name string, programs ...string) {
	t.Helper()
	if !slices.Contains(strings.Split(*tiers, ","), name) {
		t.Skipf("needs -tiers %s", name)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatal(err)
		}
	}
}

// goCache is shared, since a cold one takes seconds to fill.
var goCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
})

// sandboxError returns why this machine cannot confine commands, or nil.
var sandboxError = sync.OnceValue(func() error {
	_, err := sandbox.Detect()
	return err
})

// environment has no model server, and nothing of the person who runs the tests.
func environment(home string) []string {
	confinement := ""
	if sandboxError() != nil { // the commands of these tests are our own
		confinement = "off"
	}
	return []string{
		"BATON_SANDBOX=" + confinement,
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GOCACHE=" + goCache(), "OLLAMA_HOST=127.0.0.1:1", "TZ=UTC", "LANG=C.UTF-8",
		"BATON_DESK=" + *deskFace, "GORACE=atexit_sleep_ms=0 log_path=" + raceReports + "/race",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=3", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=tester",
		"GIT_CONFIG_KEY_1=user.email", "GIT_CONFIG_VALUE_1=tester@example.com", "GIT_CONFIG_KEY_2=init.defaultBranch", "GIT_CONFIG_VALUE_2=main",
	}
}

func TestScripts(t *testing.T) {
	skipMediumIfShort(t)
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment(t.TempDir())...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE COMMAND… runs a command that must end with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := codeOf(ts.Exec(args[1], args[2:]...)); fmt.Sprint(got) != args[0] {
					ts.Fatalf("exit code %d, want %s", got, args[0])
				}
			},
			// repo commits all that is here as a new repository.
			"repo": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(ts.Exec("sh", "-c", "git init -q && echo .tmp > .git/info/exclude && git add -A && git commit -qm start"))
			},
		},
	})
}

func codeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// A project is a git repository with a ledger, and perhaps a scripted model.
type project struct {
	testing.TB
	dir, home string
	env       []string
	*model
}

type model struct {
	mu       sync.Mutex
	requests []scripted.Request
}

// newProject commits tasks.md, and the files that follow it as in a txtar archive.
func newProject(t testing.TB, files string) *project {
	t.Helper()
	return newProjectIn(t, t.TempDir(), files)
}

// newProjectIn is newProject with the repository and the home directory under root.
func newProjectIn(t testing.TB, root, files string) *project {
	t.Helper()
	root, err := filepath.EvalSymlinks(root)
	p := &project{TB: t, dir: filepath.Join(root, "repo"), home: filepath.Join(root, "home"), model: &model{}}
	p.must(errors.Join(err, os.Mkdir(p.home, 0o755)))
	p.env = environment(p.home)
	archive := txtar.Parse([]byte(strings.ReplaceAll(files, "´", "`")))
	p.write("tasks.md", string(archive.Comment))
	for _, f := range archive.Files {
		p.write(f.Name, string(f.Data))
	}
	p.sh("git init -q && git add -A && git -c maintenance.auto=false commit -qm start")
	return p
}

// parallel is newProject for a test that can run beside others.
func parallel(t *testing.T, files string) *project {
	t.Parallel()
	return newProject(t, files)
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	path := filepath.Join(p.dir, name)
	p.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

// read returns a file's text. The file must exist.
func (p *project) read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(data)
}

func (p *project) exists(name string) bool {
	p.Helper()
	_, err := os.Lstat(filepath.Join(p.dir, name))
	if errors.Is(err, os.ErrNotExist) {
		return false
	}
	p.must(err)
	return true
}

// describe returns the log and the task file, for the message of a test that has already failed.
func (p *project) describe() string {
	out, _ := p.command("sh", "-c", "baton log; cat tasks.md").CombinedOutput() // any error is part of the output
	return string(out)
}

// recording returns a script that also keeps each request, for asked.
func (p *project) recording(script func(scripted.Request) scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(r scripted.Request) scripted.Reply {
		p.mu.Lock()
		p.requests = append(p.requests, r)
		p.mu.Unlock()
		return script(r)
	}
}

// server starts a scripted model, which also keeps every request.
func (p *project) server(script func(scripted.Request) scripted.Reply) *scripted.Server {
	server, err := scripted.Serve(p.recording(script))
	p.must(err)
	p.Cleanup(func() { _ = server.Close() })
	return server
}

// script scripts the authors. Reviewers approve, and mail is noted.
func (p *project) script(author func(scripted.Request) scripted.Reply) {
	p.scriptAll(func(r scripted.Request) scripted.Reply {
		if r.Reviewing() {
			return approval(r)
		} else if r.Task() == "" {
			return scripted.Reply{Text: "noted"}
		}
		return author(r)
	})
}

func (p *project) scriptAll(script func(scripted.Request) scripted.Reply) {
	p.env = append(p.env, "OLLAMA_HOST="+p.server(script).URL)
}

// asked returns the requests that hold all of the parts.
func (p *project) asked(parts ...string) []scripted.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r scripted.Request) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Text(), part) })
	})
}

var (
	use  = scripted.Call
	done = use("submit", "summary", "Done.")
)

func write(path, content string) scripted.Reply {
	return use("write_file", "path", path, "content", content)
}

func shell(command string) scripted.Reply { return use("run", "command", command) }

var pageMark = regexp.MustCompile(`\[page (\d+) of (\d+) of the change`)

// approval approves, and reads a page first if it is told to.
func approval(r scripted.Request) scripted.Reply {
	var n int
	_, unread, _ := strings.Cut(r.Last(), "these are unread: page ")
	if _, err := fmt.Sscanf(unread, "%d", &n); err == nil {
		return use("read_diff", "page", n)
	}
	if page := pageMark.FindStringSubmatch(r.Last()); r.Turn() > 0 && page != nil && page[1] != page[2] {
		_, _ = fmt.Sscan(page[1], &n)
		return use("read_diff", "page", n+1)
	}
	_, count, _ := strings.Cut(r.Text(), "approve, giving ")
	_, _ = fmt.Sscan(count, &n)
	return use("approve", "evidence", slices.Repeat([]string{"the change shows it"}, n))
}

// diligent writes a file named after its task, and submits it.
func diligent(r scripted.Request) scripted.Reply {
	return r.Steps(write(r.Task()+".txt", r.Title()+"\n"), done)
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), *patience)
	p.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, slices.Clone(p.env), time.Second
	return cmd
}

var patience = flag.Duration("patience", 4*time.Minute, "how long one command may take")

func (p *project) sh(script string) string {
	p.Helper()
	out, err := p.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// exits runs baton, which must end with that code, and returns all that it printed.
func (p *project) exits(code int, args ...string) string {
	p.Helper()
	out, err := p.command("baton", args...).CombinedOutput()
	if codeOf(err) != code {
		p.Fatalf("baton %s: %v, want exit code %d\n%s\n%s", strings.Join(args, " "), err, code, out, p.describe())
	}
	return string(out)
}

func (p *project) baton(args ...string) string {
	p.Helper()
	return p.exits(0, args...)
}

// run runs the team to an end with that code, after which the record must verify.
func (p *project) run(code int, args ...string) string {
	p.Helper()
	out := p.exits(code, append([]string{"run"}, args...)...)
	p.baton("verify")
	return out
}

// A process is baton in the background.
type process struct {
	*exec.Cmd
	p   *project
	out bytes.Buffer
}

func (p *project) start(args ...string) *process {
	proc := &process{Cmd: p.command("baton", args...), p: p}
	proc.Stdout, proc.Stderr = &proc.out, &proc.out
	p.must(proc.Start())
	p.Cleanup(func() {
		_ = proc.Process.Signal(os.Interrupt)
		_ = proc.Wait()
	})
	return proc
}

func (proc *process) ends(code int) string {
	proc.p.Helper()
	if err := proc.Wait(); codeOf(err) != code {
		proc.p.Fatalf("%v: %v, want exit code %d\n%s", proc.Args, err, code, &proc.out)
	}
	return proc.out.String()
}

func decode[T any](p *project, args ...string) (all []T) {
	p.Helper()
	out, err := p.command("baton", append(args, "--json")...).Output()
	p.must(err)
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		all = append(all, *new(T))
		p.must(dec.Decode(&all[len(all)-1]))
	}
	return all
}

func (p *project) task(id string) schema.Task { return decode[schema.Task](p, "show", id)[0] }

// A statusJSON is the part of status --json that the tests read.
type statusJSON struct {
	Counts   map[schema.State]int
	Needs    []struct{ ID, Why, Command string }
	Paused   string
	Checking []struct{ Task string }
	Members  []memberJSON
	Kept     []struct{ ID, Commit string }
	Usage    struct {
		ByTask map[string]struct{ Dollars float64 } `json:"by_task"`
	}
}

// A memberJSON is one of the members in status --json.
type memberJSON struct {
	Name, State, Task, Detail, Machine string
	PID, Unread                        int
}

func (p *project) status() statusJSON { return decode[statusJSON](p, "status")[0] }

func (p *project) events(kind string) []schema.Event {
	return decode[schema.Event](p, "log", "--kind", kind)
}

func (p *project) member(name string) (found memberJSON) {
	for _, m := range p.status().Members {
		if m.Name == name {
			found = m
		}
	}
	return found
}

// eventually waits for something that must come, however slow the machine is.
func (p *project) eventually(what string, ok func() bool) {
	p.Helper()
	deadline := time.Now().Add(*patience / 2)
	for pause := 10 * time.Millisecond; !ok(); pause = min(2*pause, 100*time.Millisecond) { // most polls start a process
		if time.Now().After(deadline) {
			p.Fatalf("timed out waiting until %s\n%s", what, p.describe())
		}
		time.Sleep(pause)
	}
}

func (p *project) becomes(id string, state schema.State) {
	p.Helper()
	p.eventually(id+" is "+string(state), func() bool { return p.task(id).State == state })
}

// holds checks that text has each part, and lacks each that starts with "!".
func (p *project) holds(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); ok == strings.Contains(text, absent) {
			p.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// equal checks that two values have the same type and the same contents.
func (p *project) equal(got, want any) {
	p.Helper()
	if !reflect.DeepEqual(got, want) {
		p.Fatalf("got %#v (%[1]T), want %#v (%[2]T)\n%s", got, want, p.describe())
	}
}

// edit saves tasks.md with one piece replaced.
func (p *project) edit(old, with string) {
	p.Helper()
	text := p.read("tasks.md")
	p.holds(text, old)
	p.write("tasks.md", strings.Replace(text, old, with, 1))
}

// sleeper is a command that hangs, having written its process id into its worktree.
const sleeper = "echo $$ > sleeper.pid; exec sleep 600"

// sleeping waits for a sleeper, and returns its process id.
func (p *project) sleeping() (pid int) {
	p.Helper()
	p.eventually("a command hangs", func() bool {
		pid = p.inWorktree("sleep\x00600\x00")
		return pid > 0
	})
	return pid
}

// inWorktree returns a process in one of the project's worktrees whose arguments start so, or 0.
// A command cannot tell its own id, since it has another inside the sandbox.
func (p *project) inWorktree(arguments string) (pid int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		cmdline, _ := os.ReadFile(dir + "/cmdline")
		cwd, _ := os.Readlink(dir + "/cwd")
		if strings.HasPrefix(string(cmdline), arguments) && strings.HasPrefix(cwd, p.home+"/") {
			_, _ = fmt.Sscan(filepath.Base(dir), &pid)
			return pid
		}
	}
	return 0
}

// gate returns a file that commands can read, and that does not exist yet.
func (p *project) gate() string {
	dir := filepath.Join(filepath.Dir(p.dir), "gate")
	p.must(os.Mkdir(dir, 0o755))
	p.sh("mkdir -p .baton; echo 'allow: {read: [" + dir + "]}' >> .baton/team.yaml")
	return filepath.Join(dir, "open")
}

func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func (p *project) gone(pid int) {
	p.Helper()
	p.eventually(fmt.Sprint("process ", pid, " ends"), func() bool { return !alive(pid) })
}

func (p *project) signal(pid int, sig syscall.Signal) {
	p.Helper()
	if pid <= 1 {
		p.Fatalf("no process to send %v to", sig)
	}
	p.must(syscall.Kill(pid, sig))
}

func bulleted(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, "- [ ] T%d "+format+"\n", i)
	}
	return text.String()
}

// scaled returns full, or a tenth of it with -short, as under the race detector.
func scaled(full int) int {
	if testing.Short() {
		return max(full/10, 2)
	}
	return full
}

// lengthy skips a test with -short. It is for a test that tries many inputs, one process at a time.
func lengthy(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too long for -short")
	}
}

// skipMediumIfShort skips a test with -short, unless BATON_TEST_MEDIUM is set.
// CI sets the variable where it repeats the short tests: under the race detector, and with no sandbox.
func skipMediumIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() && os.Getenv("BATON_TEST_MEDIUM") == "" {
		t.Skip("too long for -short without BATON_TEST_MEDIUM=1")
	}
}

var soak = flag.Bool("soak", false, "repeat races and random changes many more times, as just chaos does")

// repeats returns how often to repeat a race or a random change.
func repeats(usual, soaking int) int {
	if *soak {
		return soaking
	}
	return scaled(usual)
}
