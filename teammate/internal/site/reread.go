package site

// Reread returns the site with team.yaml as it now stands. That is s itself if the file
// has not changed, or if it cannot be used, which the error then explains. A site never
// changes, so whoever is using s may go on with it.
func (s *Site) Reread() (*Site, error) {
	team := s.Team.Reread()
	if team == nil {
		return s, nil
	}
	if _, err := team.Usable(); err != nil {
		return s, err
	}
	fresh := *s
	fresh.Team = team
	fresh.Roll.team = team.Team
	return &fresh, nil
}
