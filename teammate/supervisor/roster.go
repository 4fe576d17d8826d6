package supervisor

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/tasks"
	"baton/teammate/tool"
)

// Roster says who a run's teammates are, and who else its work needs.
type Roster struct {
	Listed  []config.Teammate
	Library *config.Library

	service *tasks.Service
	agent   string // the run's
	perRole int    // how many teammates a role may grow to

	joined int // the authors on other machines
}

func (r Roster) names() (names []string) {
	for _, m := range r.Listed {
		names = append(names, m.Name)
	}
	return names
}

// Lists reports whether the roster has a teammate of that name.
func (r Roster) Lists(name string) bool { return slices.Contains(r.names(), name) }

func (r Roster) playing(role string) []config.Teammate {
	return slices.DeleteFunc(slices.Clone(r.Listed), func(m config.Teammate) bool { return m.Role != role })
}

func (r Roster) exists(role string) bool { return r.Library.Roles[role].Name != "" }

func (r Roster) reviews(role string) bool { return r.Library.Roles[role].Can(tool.Approve) }

// Model returns the model that a teammate uses.
func (r Roster) Model(m config.Teammate) config.Model { return r.service.Team.ModelFor(r.Library, m) }

// orders returns what a teammate's process is told.
func (r Roster) orders(m config.Teammate) tasks.LaunchConfig {
	m.Model = r.Model(m)
	return tasks.LaunchConfig{Teammate: m, Lone: len(r.playing(m.Role)) <= 1 && r.perRole == 1}
}

// recruit returns the settings of a teammate that the roster does not list.
func (r Roster) recruit(name, role string) config.Teammate {
	m := r.service.Team.Template(role)
	m.Name = name
	return r.withAgent(m)
}

// withAgent gives a teammate the run's agent. If the run names a model too,
// that one reviews.
func (r Roster) withAgent(m config.Teammate) config.Teammate {
	hasBrain := m.Agent != "" || m.Model.Name != ""
	modelReviews := m.Role == schema.Reviewer && r.service.Team.Model.Name != ""
	if !hasBrain && !modelReviews {
		m.Agent = r.agent
	}
	return m
}

// NeedingModels returns the teammates that the open tasks will need a model or an agent from.
func (r Roster) NeedingModels(b *schema.Board) (all []config.Teammate) {
	needed := map[string]bool{}
	for _, t := range b.UnfinishedInRun() {
		for _, role := range r.rolesFor(b, t) {
			needed[role] = true
		}
	}
	for _, role := range slices.Sorted(maps.Keys(needed)) {
		players := r.playing(role)
		if len(players) == 0 {
			players = append(players, r.recruit(role+"-1", role))
		}
		if r.exists(role) {
			all = append(all, players...)
		}
	}
	return all
}

// rolesFor lists the roles that have yet to think about t.
func (r Roster) rolesFor(b *schema.Board, t *schema.Task) []string {
	reviewers := func(names []string) []string {
		return slices.DeleteFunc(names, func(role string) bool { return !r.reviews(role) })
	}
	leased := t.Held() && !t.Live
	if t.State == schema.Blocked || t.Taken != "" || leased {
		return nil
	}
	if t.State == schema.Review {
		return reviewers(b.Missing(t))
	}
	forRole := r.service.Team.RoleOf(t.For)
	if t.For != "" && forRole == "" {
		return nil // no teammate will do it
	}
	if t.Exec != "" {
		return reviewers(b.Approvers(t))
	}
	return append(reviewers(b.Approvers(t)), cmp.Or(forRole, b.RoleOf(t)))
}

// A draft gathers the teammates beyond the roster that there is work for.
type draft struct {
	roster Roster
	extra  []config.Teammate
	load   map[string]int // the tasks at hand for each role
}

// extras lists the teammates beyond the roster that there is work for now.
func (r Roster) extras(b *schema.Board) []config.Teammate {
	d := draft{roster: r, load: map[string]int{}}
	inRun := b.InRun()
	for _, t := range b.Tasks {
		if !inRun(t) {
			continue
		}
		if t.State == schema.Review {
			d.forReview(b, t)
		} else if t.Held() && t.Live || b.Ready(t) {
			d.forWork(b, t)
		}
	}
	for name, role := range r.Library.Roles {
		if len(role.Subscribes) == 0 {
			continue
		}
		if unread, _ := r.service.Members.Mailbox(name + "-1").Unread(); len(unread) > 0 {
			d.add(name+"-1", name)
		}
	}
	for role, n := range d.load {
		d.want(role, min(n, r.most(role)), nil)
	}
	return d.extra
}

// most returns how many teammates a role may grow to. Reviewers grow with the backlog, up to the number of authors.
func (r Roster) most(role string) int {
	if role != schema.Reviewer || r.service.Team.Counted(role) {
		return r.perRole
	}
	named := func(m config.Teammate) bool { return m.Name != "" && strings.EqualFold(m.Role, role) }
	if slices.ContainsFunc(r.service.Team.Teammates, named) { // another would not have its model
		return r.perRole
	}
	return max(r.perRole, len(r.Listed)-len(r.playing(role))+r.joined)
}

func (d *draft) forReview(b *schema.Board, t *schema.Task) {
	involved := slices.Clone(t.Authors)
	for _, a := range t.Approvals {
		involved = append(involved, a.By)
	}
	for _, role := range slices.Compact(b.Missing(t)) {
		if d.roster.reviews(role) {
			d.load[role]++
			d.want(role, 1, involved)
		}
	}
}

func (d *draft) forWork(b *schema.Board, t *schema.Task) {
	if t.For == "" {
		if role := b.RoleOf(t); d.roster.exists(role) {
			d.load[role]++
		}
		return
	}
	if role := d.roster.service.Team.RoleOf(t.For); role != "" {
		d.add(t.For, role)
	}
}

func (d *draft) add(name, role string) {
	drafted := slices.ContainsFunc(d.extra, func(m config.Teammate) bool { return m.Name == name })
	if !drafted && !d.roster.Lists(name) {
		d.extra = append(d.extra, d.roster.recruit(name, role))
	}
}

// want makes sure of n teammates in a role who are not among those excluded.
func (d *draft) want(role string, n int, excluded []string) {
	for _, m := range d.roster.playing(role) {
		if !slices.Contains(excluded, m.Name) {
			n--
		}
	}
	for i := 1; n > 0; i++ {
		name := role + "-" + strconv.Itoa(i)
		if !slices.Contains(excluded, name) && !d.roster.Lists(name) {
			d.add(name, role)
			n--
		}
	}
}
