package tasks

// reread takes up changes to team.yaml. It is for between jobs, when no other call is at the desk.
func (d *Desk) reread() {
	fresh, _ := d.site.Reread() // the run tells of a broken file, and the settings stay as they were
	if fresh != d.site {
		d.site = fresh
		d.keeper.Site = fresh
	}
}
