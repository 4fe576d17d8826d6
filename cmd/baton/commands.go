package main

// This file lists every command, with its flags.

import (
	"slices"

	"baton/teammate/tasks"

	"github.com/urfave/cli/v2"
)

func commands() []*cli.Command {
	var all []*cli.Command
	group := func(category string, table []command) {
		for _, cmd := range table {
			all = append(all, cmd.build(category))
		}
	}
	group("1. Run a team", teamCommands())
	group("2. Look", lookCommands())
	group("3. Move tasks", slices.Concat(workCommands(), []command{importCommand()}, steeringCommands(), mailCommands()))
	group("4. Audit", auditCommands())
	group("5. Set up", setupCommands())
	group("", hiddenCommands())
	return all
}

func teamCommands() []command {
	modelFlags := []cli.Flag{
		text("model", "the model's `NAME`: one of Ollama's, or a hosted one such as anthropic/NAME"),
		text("actions", "`HOW` it acts: tools, or schema for a model without them"),
	}
	runFlags := slices.Concat(modelFlags, []cli.Flag{
		&cli.IntFlag{Name: "workers", Usage: "`N` authors side by side", Base: 10, DefaultText: "1"},
		text("agent", "an agent to use instead of a model: a preset's `NAME`, or a command"),
		text("into", "land on `BRANCH`"),
		text("order", "`ORDER` of the tasks: file, or any"),
		toggle("optional", "do optional tasks too"),
		toggle("watch", "stay for edits and triggers"),
		toggle("dry-run", "say what would run"),
		toggle("plain", "print lines, not the live board"),
	})
	return []command{{
		use:     "run [ID…|GOAL…]",
		about:   "run the team until nothing can move: on every task, on some, or on a goal",
		example: "run --workers 3",
		flags:   append([]cli.Flag{text("serve", "let other machines join, through the NATS server at `URL`; local starts one")}, runFlags...),
		run:     runTeam,
	}, joinCommand(modelFlags), {
		use:     "stop",
		about:   "stop the team, and keep its work",
		example: "stop",
		run:     stop,
		tidies:  true,
	}, {
		use:     "plan [GOAL…]",
		about:   "have a lead answer a goal or plan it; with --yes alone, release the plan",
		example: `plan "Add CSV export"`,
		flags: append([]cli.Flag{
			toggle("yes", "do not hold the plan"),
			toggle("flow", "write a flow, for you to read first"),
		}, modelFlags...),
		run: planGoal,
	}, {
		use:     "flow NAME [KEY=VALUE…]",
		about:   "run a team on the tasks of a script",
		example: `flow chain goal="Add CSV export"`,
		flags:   append([]cli.Flag{toggle("print", "print the script, to copy and change")}, runFlags...),
		run:     runFlow,
	}, {
		use:     "demo",
		about:   "watch a team work in a scratch repository",
		example: "demo --scripted",
		flags:   append([]cli.Flag{toggle("scripted", "script the model's replies, even if there is a model")}, modelFlags...),
		run:     runDemo,
		bare:    true,
	}, {
		use:     "mcp",
		about:   "serve a member's seat as MCP tools, on stdio",
		example: "mcp --as claude",
		flags:   []cli.Flag{&cli.StringFlag{Name: "relay", Hidden: true}},
		run:     serveMCP,
		bare:    true,
	}}
}

func lookCommands() []command {
	return []command{{
		use:     "status",
		about:   "what needs you, and what everyone is doing",
		example: "status --watch",
		flags:   []cli.Flag{toggle("watch", "keep watching")},
		run:     showStatus,
	}, {
		use:     "watch [ID|MEMBER]",
		about:   "follow what the team says and does, as a conversation",
		example: "watch T2",
		run:     watchTeam,
	}, {
		use:     "list",
		about:   "list the tasks",
		example: "list --ready --json",
		flags: []cli.Flag{
			toggle("ready", "only those that can be claimed, the next first"),
			toggle("all", "archived ones too"),
			text("at", "as at an event's `SEQ`, or a time"),
		},
		run: list,
	}, {
		use:     "show ID",
		about:   "show a task, an event (e12), or a stored object by its hash",
		example: "show T2 --diff",
		flags: []cli.Flag{
			toggle("diff", "its change"),
			toggle("brief", "what its author was told"),
			toggle("transcript", "what its models said and did"),
		},
		run: show,
	}}
}

// workCommands take a task from its adding to its review.
func workCommands() []command {
	return []command{{
		use:     "add TITLE…",
		about:   "add a task",
		example: `add "Round half to even" --after T1 --check "go test ./..."`,
		flags: []cli.Flag{
			texts("after", "an `ID` that comes first"),
			text("role", "the `ROLE` that may claim it"),
			text("for", "the one `MEMBER` that may"),
			text("priority", "`P`: high, normal, low, or P0 to P3"),
			texts("files", "a `GLOB` that it will change"),
			texts("accept", "a `CRITERION`"),
			texts("check", "a `COMMAND` that must pass"),
			text("exec", "a `COMMAND` that does it, with no model"),
			texts("review", "`WHO` must approve: a role, a count, human or checks"),
			text("proof", "the `KIND` of proof that it needs: required or tests-first"),
			texts("note", "steering `TEXT`"),
			text("body", "more `TEXT` for its brief"),
		},
		run:    add,
		tidies: true,
	}, {
		use:     "claim [ID]",
		about:   "take a task, or the next ready one",
		example: "claim --as ada --worktree",
		flags: []cli.Flag{
			toggle("review", "take a review"),
			toggle("worktree", "prepare a worktree for it"),
		},
		run:    claim,
		named:  true,
		tidies: true,
	}, {
		use:     "submit ID",
		about:   "hand your work in for review",
		example: "submit T1 --as ada --artifact docs/spec.md",
		flags: []cli.Flag{
			texts("artifact", "a `PATH` that you made or changed"),
			text("commit", "a `REV` that holds your work"),
			text("summary", "what you did, or your report, as `TEXT`"),
		},
		run:    submit,
		named:  true,
		tidies: true,
	}, {
		use:     "approve ID",
		about:   "approve somebody else's work",
		example: `approve T1 --as ben --evidence "docs/spec.md:3 names the currency"`,
		flags:   []cli.Flag{texts("evidence", "`TEXT` for each criterion, in order")},
		run:     approve,
		named:   true,
		tidies:  true,
	}, {
		use:     "reject ID",
		about:   "send somebody else's work back",
		example: `reject T2 --as ben --issue "pay/round.go:14 rounds through a float"`,
		flags:   []cli.Flag{texts("issue", "what is wrong, as `TEXT`")},
		run:     reject,
		named:   true,
		tidies:  true,
	}}
}

// steeringCommands take a task off that path, or put it back.
func steeringCommands() []command {
	reason := []cli.Flag{text("reason", "why, as `TEXT`")}
	return []command{{
		use:     "take ID",
		about:   "stop a task's owner, and finish it yourself from the work so far",
		example: "take T2",
		run:     take,
		tidies:  true,
	}, {
		use:     "undo ID",
		about:   "revert what a task landed, and reopen it",
		example: `undo T1 --reason "it broke the export"`,
		flags:   append([]cli.Flag{toggle("with-dependents", "also undo the landed tasks that depend on it")}, reason...),
		run:     undo,
		tidies:  true,
	}, {
		use:     "accept ID",
		about:   "go on without a task's work, which was reverted or reset away",
		example: `accept T1 --reason "not needed after all"`,
		flags:   reason,
		run:     withReason((*tasks.Service).Accept),
		tidies:  true,
	}, {
		use:     "handoff ID",
		about:   "pass your task on, with the work so far",
		example: `handoff T1 --as ada --to ben --note "the tests are left"`,
		flags: []cli.Flag{
			text("to", "the new owner's `NAME`"),
			text("note", "what is done and what is left, as `TEXT`"),
		},
		run:    handoff,
		tidies: true,
	}, {
		use:     "release ID",
		about:   "give a task up, and keep its work",
		example: `release T1 --reason "out of time"`,
		flags:   reason,
		run:     withReason((*tasks.Service).Release),
		tidies:  true,
	}, {
		use:     "block ID",
		about:   "stop a task until the person answers",
		example: `block T1 --reason "Which currency?"`,
		flags:   reason,
		run:     withReason((*tasks.Service).Block),
		tidies:  true,
	}, {
		use:     "answer ID TEXT…",
		about:   "answer a blocked task",
		example: `answer T1 "Euros only"`,
		run:     answer,
		tidies:  true,
	}, {
		use:     "cancel ID",
		about:   "end a task undone",
		example: `cancel T3 --reason "done elsewhere"`,
		flags:   reason,
		run:     withReason((*tasks.Service).Cancel),
		tidies:  true,
	}, {
		use:     "reopen ID",
		about:   "make a task that has ended pending again",
		example: `reopen T2 --reason "wrong for yen"`,
		flags:   reason,
		run:     withReason((*tasks.Service).Reopen),
		tidies:  true,
	}}
}

func mailCommands() []command {
	return []command{{
		use:     "send TO TEXT…",
		about:   "send mail to a member, to all, or to a #topic",
		example: `send coder-1 "Keep the old API"`,
		flags:   []cli.Flag{toggle("work", "also open a task for whoever it reaches")},
		run:     send,
		tidies:  true,
	}, {
		use:     "inbox",
		about:   "print your unread mail, which marks it read",
		example: "inbox --as ada --wait",
		flags:   []cli.Flag{toggle("wait", "wait until there is some")},
		run:     inbox,
	}}
}

func auditCommands() []command {
	return []command{{
		use:     "why [ID|FILE:LINE|COMMIT]",
		about:   "tell how something came to be, or which task made a command fail",
		example: "why pay/fee.go:7",
		flags: []cli.Flag{
			text("check", "find the task with which `COMMAND` began to fail"),
			toggle("impact", "also list what was built on it"),
			text("format", "`FORM`: text, md or mermaid"),
		},
		run:  why,
		bare: true,
	}, {
		use:     "log [ID]",
		about:   "print the journal",
		example: "log T2 --kind check --since 2h",
		flags: []cli.Flag{
			text("task", "only this `ID`"),
			texts("actor", "only this `NAME`"),
			texts("kind", "only this `KIND`"),
			text("since", "from a `TIME`, or so long ago"),
			text("until", "up to a `TIME`"),
			toggle("follow", "keep printing"),
		},
		run: log,
	}, {
		use:     "verify",
		about:   "check the whole record against the rules",
		example: "verify",
		flags:   []cli.Flag{toggle("signed", "fail unless it is signed, with a key that git trusts")},
		run:     verify,
	}, {
		use:     "report",
		about:   "write the whole story as one HTML file",
		example: "report -o run.html",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`, or - for standard output", Value: "baton-report.html"},
		},
		run: writeReport,
	}, {
		use:     "export",
		about:   "tell other tools who wrote which lines",
		example: "export --format agent-trace",
		flags:   []cli.Flag{text("format", "`FORM`: agent-trace, which is printed, or git-ai, which is written as git notes")},
		run:     exportAuthorship,
	}}
}

func setupCommands() []command {
	return []command{{
		use:     "init",
		about:   "write a starter tasks.md and team.yaml; overwrite nothing",
		example: "init --agent opencode",
		flags:   []cli.Flag{text("agent", "instead, connect the coding agent `NAME` over MCP")},
		run:     initialize,
	}, {
		use:     "lint",
		about:   "list every problem in the ledger and the settings",
		example: "lint",
		run:     lint,
	}, {
		use:     "doctor",
		about:   "check git, the model and the sandbox, and try setup and the checks",
		example: "doctor",
		run:     doctor,
		tidies:  true,
	}, {
		use:     "trust",
		about:   "agree to the settings and tasks that came through git",
		example: "trust",
		run:     trust,
	}, {
		use:     "completion SHELL",
		about:   "print completions for bash, zsh or fish",
		example: "completion bash >> ~/.bashrc",
		run:     completion,
		bare:    true,
	}}
}

// hiddenCommands are those that only baton itself runs.
func hiddenCommands() []command {
	return []command{{
		use:     "teammate",
		about:   "be one teammate of a run",
		example: "teammate --as coder-1",
		run:     work,
	}}
}
