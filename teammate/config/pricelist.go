package config

// This file reads a price list in the form of models.dev's api.json. One has
// megabytes, so it is read only when a model is used, and then once.

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"baton/ledger/disk"
	"baton/schema"
)

// Size is how much a model can take, in tokens. 0 is not known.
type Size struct {
	Window int `json:"context"` // the reply included
	Reply  int `json:"output"`
}

// priceList holds models by provider and id.
type priceList map[string]struct{ Models map[string]listing }

type listing struct {
	Cost struct {
		Price
		Tiers []struct {
			Price
			Tier struct{ Size int } // it applies to a prompt of more tokens
		}
	}
	Limit Size
}

func (l listing) priceAt(prompt int) Price {
	price, from := l.Cost.Price, 0
	for _, tier := range l.Cost.Tiers {
		if prompt > tier.Tier.Size && tier.Tier.Size >= from {
			price, from = tier.Price, tier.Tier.Size
		}
	}
	return price
}

// listed returns what the price list says of PROVIDER/NAME, or of a NAME that its maker lists.
func (t *Team) listed(model string) listing {
	list, _ := t.priceList() // PriceFindings reports a list that cannot be read
	provider, name, _ := strings.Cut(model, "/")
	if provider == "gemini" {
		provider = "google"
	}
	if found, ok := list[provider].Models[name]; ok {
		return found
	}
	for _, maker := range []string{"anthropic", "openai", "google", "deepseek"} {
		if found, ok := list[maker].Models[model]; ok {
			return found
		}
	}
	return listing{}
}

// PriceFindings reports a price list that cannot be read.
func (t *Team) PriceFindings() []schema.Finding {
	r := &reader{file: teamFile}
	if _, err := t.priceList(); err != nil {
		r.fail(t.Prices.line, "save https://models.dev/api.json there, or give each model's price under prices",
			"cannot read the price list %s: %v", t.Prices.List, err)
	}
	return r.findings
}

// priceLists holds a func that returns the list, for each version of each file.
var priceLists sync.Map

func (t *Team) priceList() (priceList, error) {
	if t.Prices.List == "" {
		return nil, nil
	}
	path := t.Prices.List
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(t.root, path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	version := fmt.Sprint(path, info.Size(), info.ModTime())
	read, _ := priceLists.LoadOrStore(version, sync.OnceValues(func() (priceList, error) { return readPriceList(path) }))
	return read.(func() (priceList, error))()
}

func readPriceList(path string) (priceList, error) {
	raw, err := disk.ReadFile(path, disk.MaxPriceList)
	if err != nil {
		return nil, err
	}
	text, _, finding := disk.Decode(raw)
	if finding != nil {
		return nil, errors.New(finding.What)
	}
	var list priceList
	err = json.Unmarshal([]byte(text), &list)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not JSON, at byte %d: %w", syntax.Offset, err)
	}
	for _, provider := range list {
		if err == nil && len(provider.Models) > 0 {
			return list, nil
		}
	}
	return nil, errors.New("it does not list providers, each with its models")
}
