module baton

go 1.26.8

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/aymanbagabas/go-udiff v0.4.2
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/fsnotify/fsnotify v1.10.1
	github.com/gofrs/flock v0.13.2
	github.com/yuin/goldmark v1.8.7
	golang.org/x/sys v0.51.0
)

require go.yaml.in/yaml/v3 v3.0.6 // indirect
