package config

import (
	"os"
	"path/filepath"
	"time"
)

// saveTime is how long an editor may take to fill a file that it has emptied.
const saveTime = 100 * time.Millisecond

// A stamp tells one version of team.yaml from another. A missing file has the zero stamp.
type stamp struct{ size, written int64 }

func stampOf(root string) stamp {
	info, err := os.Stat(filepath.Join(root, teamFile))
	if err != nil {
		return stamp{}
	}
	return stamp{size: info.Size(), written: info.ModTime().UnixNano()}
}

// Reread returns the settings as they now stand, or nil if team.yaml is as it was. One that
// is being saved, or that git has taken away for now, counts as unchanged: no check may go missing so.
func (s *Settings) Reread() *Settings {
	now := stampOf(s.root)
	if now == s.stamp || now == (stamp{}) {
		return nil
	}
	if age := time.Since(time.Unix(0, now.written)); age >= 0 && age < saveTime {
		time.Sleep(saveTime)
	}
	fresh := Read(s.root)
	if stampOf(s.root) != now {
		return nil
	}
	return fresh
}
