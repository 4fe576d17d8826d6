package sandbox

// This file reads a failed command's output for causes outside the code.

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Explain names what, outside the code, may have made a command fail, each cause with its remedy
// on a line of its own. It returns "" if the command passed, or there is nothing to say.
// It reads the output, which the code can write, so it advises and is never a verdict.
func (s Shell) Explain(r Result) string {
	if r.Fault == "" {
		return ""
	}
	causes := slices.Concat(r.Denials, missingPrograms(r.Output), s.noNetwork(r.Output), s.withheld(r.Output), s.ownPort(r.Output), overLimit(r))
	return strings.Join(distinct(causes), "\n")
}

func distinct(all []string) (kept []string) {
	const most = 5
	for _, text := range all {
		if len(kept) < most && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// In each of these, the one group is the name.
var (
	notFound = pattern(
		`\b(?:ba|da|z)?sh: (?:(?:line )?\d+: )?(?:exec: )?(\S+): (?:command )?not found`,
		`: (?:line )?\d+: (?:exec: )?(\S+): (?:command )?not found`,
		`\bsh: (?:line \d+: )?(\S+): No such file or directory`,
		`\benv: ['‘]?([\w.+-]+)['’]?: No such file or directory`,
		`^make(?:\[\d+\])?: ([\w.+-]+): (?:No such file or directory|Command not found)`,
		`exec: "([^"]+)": executable file not found`,
		`cannot (?:run|exec) '?(\S+?)'?: No such file or directory`,
		`^pyenv: (\S+): command not found`,
		`^Command not found: (\S+)`,
		"Failed to spawn: `([^`]+)`",
		"linker `([^`]+)` not found",
		`python[\d.]*: No module named (\S+)`,
		`no '(java)' command could be found`)
	variableName = pattern(`\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b`)
)

var (
	noRoute = pattern(`Could not resolve (?:host|proxy)`, `Temporary failure in name resolution`, `Name or service not known`,
		`[Nn]etwork is unreachable`, `\bE(?:NOTFOUND|AI_AGAIN|NETUNREACH)\b`, `dial tcp: lookup`, `UnknownHostException`,
		`failed to lookup address`, `nodename nor servname`, `Couldn't resolve host`, `could not translate host name`)
	proxyFailed = pattern(`baton's proxy could not reach`, `(?i)(?:tunnel|proxy|Get "http).*(?:502|Bad Gateway)`)
	noLogin     = pattern(`\bE40[13]\b`, `(?i)\b401\b.{0,20}unauthorized`, `(?i)\b403\b.{0,20}forbidden`, `could not read Username`,
		`terminal prompts disabled`)
)

func missingPrograms(output string) (causes []string) {
	for _, name := range captured(notFound(), output) {
		causes = append(causes, fmt.Sprintf("%s was not found: install it, or have `setup:` in team.yaml install it in the worktree.", name))
	}
	return causes
}

func (s Shell) noNetwork(output string) []string {
	if proxyFailed().MatchString(output) || s.off() && noRoute().MatchString(output) {
		return []string{"The network could not be reached: connect this machine, or set HTTPS_PROXY before you start baton."}
	}
	return nil
}

// withheld names the user's variables that the output mentions, and that the command got without a login or not at all.
func (s Shell) withheld(output string) (causes []string) {
	names := captured(variableName(), output)
	if noLogin().MatchString(output) {
		names = append(names, registryVariables...)
	}
	given := s.variables()
	for _, name := range names {
		value, ours := os.Getenv(name), valueIn(given, name)
		isMissing := ours == "" || ours != value && ours == withoutLogins(value)
		if value != "" && isMissing && !slices.Contains(sessionVariables, name) {
			causes = append(causes, fmt.Sprintf("Commands do not see your %s. If it is needed, put `allow: {env: [%[1]s]}` in team.yaml.", name))
		}
	}
	return causes
}

// sessionVariables are set by each session, whatever the user's are.
var sessionVariables = append([]string{"JAVA_TOOL_OPTIONS", "GRADLE_OPTS"}, proxyVariables...)

// ownPort mentions the PORT that baton has set, if the output shows it. Some tests expect PORT to be unset.
func (s Shell) ownPort(output string) []string {
	for _, entry := range s.Env {
		port, isOurs := strings.CutPrefix(entry, "BATON_PORT=")
		if isOurs && slices.Contains(s.Env, "PORT="+port) && strings.Contains(output, port) {
			return []string{"baton sets PORT to " + port + " here. If the tests need it as you have it, or unset, put `allow: {env: [PORT]}` in team.yaml."}
		}
	}
	return nil
}

func overLimit(r Result) []string {
	if r.TimedOut {
		return []string{"If it is slow, and does not hang or wait for input, raise `limits: {command: {time: …}}` in team.yaml."}
	}
	return nil
}
