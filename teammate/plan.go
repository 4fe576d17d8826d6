package teammate

// This file is the lead: a planner that turns a goal into tasks.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/flow"
)

// heldPlan is the reason on a planned task that the person has not released.
const heldPlan = "planned, and held for you: edit it, then delete its state line, or release the plan with baton plan --yes"

// Plan is what the lead made of a goal.
type Plan struct {
	Kind  string   `json:"kind"` // answer, question, work or flow
	Text  string   `json:"text"`
	Tasks []string `json:"tasks,omitempty"`
	Path  string   `json:"path,omitempty"` // of the flow

	script bool // a flow is wanted, not tasks
}

// Plan has the lead answer o.Goal, ask about it, or plan it. Its tasks are held
// until [Seat.ReleasePlan]. With script, it writes a flow instead.
func (s *Seat) Plan(ctx context.Context, o Options, script bool) (Plan, error) {
	lib, err := s.canLead(o)
	if err != nil {
		return Plan{}, err
	}
	if _, _, err := s.target(o.Into, false); err != nil {
		return Plan{}, err
	}
	stop, err := s.readyModel(ctx, s.modelFor(lib, s.team.Template("planner")), &o)
	defer stop()
	if err != nil {
		return Plan{}, err
	}
	plan, err := s.lead(ctx, lib, o.Goal, "", script)
	return plan, cmp.Or(err, s.prune())
}

func (s *Seat) lead(ctx context.Context, lib *config.Library, goal, news string, script bool) (Plan, error) {
	asked, err := s.Ledger.Record(s.request(schema.Log, "", "goal: "+goal))
	if err != nil {
		return Plan{}, err
	}
	lead := s.as("lead")
	lead.role, lead.causes = func() string { return "planner" }, []string{schema.Ref(asked.Seq)}
	leave, err := lead.Join()
	if err != nil {
		return Plan{}, err
	}
	defer leave()
	j := &job{worker: &worker{Seat: lead, self: s.team.Template("planner")}, lib: lib, part: lib.Roles["planner"], mode: planning, plan: &Plan{script: script}}
	var d document
	d.section("The goal", goal)
	d.section("How the last plan went", news)
	var roles []string
	for _, name := range lib.RoleNames() {
		if lib.Roles[name].Can("submit") && name != "planner" {
			roles = append(roles, name+": "+lib.Roles[name].Description)
		}
	}
	d.section("Roles", bullets(roles))
	work := "add its tasks with add_task, then call submit"
	if script {
		work = "call write_flow with a script for it"
		d.section("Flows", flow.Manual)
	}
	d.section("What to do", "First decide what the goal is. If it is a question, find out and call answer. If it is too unclear to plan, call block with your question. If it is work, "+work+".")
	j.a.Brief = d.String()
	root, err := j.root(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer root.Close()
	err = j.converse(ctx)
	return *j.plan, err
}

// tools turns a planner's tools into those for a goal.
func (p *Plan) tools(tools []tool) []tool {
	finish := func(kind, param string) func(*job, context.Context, args) (string, error) {
		return func(j *job, _ context.Context, a args) (string, error) {
			if kind == "work" && len(p.Tasks) == 0 {
				return "", schema.Refuse(schema.BadInput, "call add_task first, or answer if nothing has to change", "the plan has no task")
			}
			p.Kind, p.Text, j.done = kind, a.text(param), true
			if kind == "answer" && len(p.Tasks) > 0 {
				p.Kind = "work"
			}
			return "Done.", nil
		}
	}
	for i, t := range tools {
		switch t.name {
		case "submit":
			tools[i].about, tools[i].run = "Finish the plan, once its tasks are added.", finish("work", "summary")
		case "block":
			tools[i].run = finish("question", "reason")
		}
	}
	tools = append(tools, tool{name: "answer", about: "Answer a goal that is only a question.", params: []param{str("text", "the answer")}, run: finish("answer", "text")})
	if p.script {
		tools = slices.DeleteFunc(tools, func(t tool) bool { return strings.HasSuffix(t.name, "_task") || t.name == "submit" })
		tools = append(tools, tool{name: "write_flow", about: "Finish with a script.", params: []param{str("name", "one word"), str("script", "in Starlark")}, run: p.writeFlow})
	}
	return tools
}

func (p *Plan) writeFlow(j *job, _ context.Context, a args) (string, error) {
	name := strings.TrimSuffix(a.text("name"), ".star")
	if err := cmp.Or(config.CheckName(name), flow.Check(name, a.text("script"))); err != nil {
		return "", err
	}
	path := filepath.Join(j.Ledger.Root, flow.Dir, name+".star")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", fmt.Errorf("choose another name: %w", err)
	}
	_, err = f.WriteString(schema.Printable(a.text("script")))
	p.Kind, p.Text, p.Path, j.done = "flow", name, path, true
	return "Done.", cmp.Or(err, f.Close())
}

// ReleasePlan lets the planned tasks that are held be claimed: those with the
// given ids, or else all. It returns their ids.
func (s *Seat) ReleasePlan(ctx context.Context, only ...string) (ids []string, err error) {
	err = s.write(ctx, func(tx *ledger.Tx) error {
		for _, t := range tx.Board.Tasks {
			if t.State == schema.Blocked && t.Reason == heldPlan && (len(only) == 0 || slices.Contains(only, t.ID)) {
				e := s.request(schema.Answer, t.ID, "the plan was released")
				e.Free = true
				if _, err := tx.Do(e); err != nil {
					return err
				}
				ids = append(ids, t.ID)
			}
		}
		return nil
	})
	return ids, err
}

// pursue plans a goal, waits for the plan, and plans again around what failed.
func (d *driver) pursue(ctx context.Context, lib *config.Library, goal string) (string, error) {
	news, told := "", ""
	for replans := 0; ; replans++ {
		plan, err := d.lead(ctx, lib, goal, news, false)
		if told = strings.TrimSpace(told + "\n" + plan.Text); err != nil || plan.Kind != "work" {
			if plan.Kind == "question" {
				err = d.reached("", "the lead has a question, so nothing more was planned: %s", plan.Text)
			}
			return told, err
		}
		if _, err := d.ReleasePlan(ctx, plan.Tasks...); err != nil {
			return told, err
		}
		results, err := d.Wait(ctx, plan.Tasks)
		if err != nil || !slices.ContainsFunc(results, func(r flow.Result) bool { return !r.State.Ended() }) {
			return told, err
		} else if replans >= d.team.Limits.Run.Replans {
			return told, d.reached("", "the goal is not met after %d new plans (limits.run.replans)", replans)
		}
		news = "Cancel the tasks that cannot succeed as they are, and add tasks that go another way.\n"
		for _, r := range results {
			news += fmt.Sprintf("- %s (%s) is %s: %s\n", r.ID, r.Title, r.State, schema.Line(r.Report, 400))
		}
	}
}
