package config

// This file reads what models cost, and prices their use.

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"baton/schema"
)

// Dollars is an amount of money. It may be written with its sign, as $2.50.
type Dollars float64

// UnmarshalYAML refuses what is no amount.
func (d *Dollars) UnmarshalYAML(n *yaml.Node) error {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.ReplaceAll(n.Value, "_", ""), "$"), 64)
	if err != nil || amount < 0 || math.IsInf(amount, 0) || math.IsNaN(amount) {
		return errors.New("not an amount")
	}
	*d = Dollars(amount)
	return nil
}

// Covers reports whether a limit leaves anything after so much has been spent. 0 is no limit.
func (d Dollars) Covers(spent float64) bool { return d == 0 || spent < float64(d) }

// LimitCost reports whether a task or a run has a limit on cost.
func (l Limits) LimitCost() bool { return l.Task.Cost > 0 || l.Run.Cost > 0 }

// Prices is what models cost.
type Prices struct {
	Models map[string]Price // these come before the list
	List   string           // the path of a price list
	line   int              // where the list is named
}

// Price is dollars for a million tokens of each kind. Where a cache has no price, that of input applies.
type Price struct {
	Input      *Dollars `yaml:"input" json:"input"`
	Output     *Dollars `yaml:"output" json:"output"`
	Cached     *Dollars `yaml:"cached" json:"-"`
	CacheRead  *Dollars `yaml:"cache_read" json:"cache_read"` // a price list's name for Cached
	CacheWrite *Dollars `yaml:"cache_write" json:"cache_write"`
}

func (p Price) complete() bool { return p.Input != nil && p.Output != nil }

// cost returns the cost of some usage. The price must be complete.
func (p Price) cost(u schema.Usage) float64 {
	const million = 1e6
	charge := func(tokens int, rates ...*Dollars) float64 {
		return float64(tokens) * float64(*cmp.Or(rates...)) / million
	}
	return charge(u.Input, p.Input) + charge(u.Output, p.Output) +
		charge(u.Cached, p.Cached, p.CacheRead, p.Input) + charge(u.CacheWrite, p.CacheWrite, p.Input)
}

// prices decodes the path of a list, a price for each model, or a sequence of both.
func (r *reader) prices(n *yaml.Node, p *Prices) {
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			if cmp.Or(item.Alias, item).Kind == yaml.SequenceNode { // an alias could make it endless
				r.fail(item.Line, "give a path, or a price for each model", "prices cannot hold a list inside a list")
				continue
			}
			r.value(item, reflect.ValueOf(p).Elem(), "prices")
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			r.price(pair[0], pair[1], p)
		}
	default:
		if p.List != "" {
			r.fail(n.Line, "keep one of them", "prices names two lists")
		}
		p.List = n.Value
		p.line = n.Line
	}
}

func (r *reader) price(name, n *yaml.Node, p *Prices) {
	if _, twice := p.Models[name.Value]; twice {
		r.fail(name.Line, "keep one of them", "the price of %s is set twice", name.Value)
	}
	var price Price
	before := len(r.findings)
	r.value(n, reflect.ValueOf(&price).Elem(), "the price of "+name.Value)
	if len(r.findings) == before && !price.complete() {
		r.fail(name.Line, "give dollars for a million tokens, as in {input: 3, output: 15}", "the price of %s lacks input or output", name.Value)
	}
	if p.Models == nil {
		p.Models = map[string]Price{}
	}
	p.Models[name.Value] = price
}

// priceOf returns a model's price for a prompt of so many tokens. A price for NAME also serves PROVIDER/NAME.
// As in Ollama, NAME and NAME:latest are one model.
func (t *Team) priceOf(model string, prompt int) Price {
	const defaultTag = ":latest"
	untagged := strings.TrimSuffix(model, defaultTag)
	_, bare, _ := strings.Cut(model, "/")
	for _, name := range []string{model, untagged, untagged + defaultTag, bare} {
		if price, ok := t.Prices.Models[name]; ok {
			return price
		}
	}
	return t.listed(model).priceAt(prompt)
}

// HasPrice reports whether the use of a model can be priced.
func (t *Team) HasPrice(model string) bool { return t.priceOf(model, 0).complete() }

// IsFree reports whether a model's price is 0, so that its cost is known without a count of tokens.
func (t *Team) IsFree(model string) bool {
	price := t.priceOf(model, 0)
	return price.complete() && *price.Input == 0 && *price.Output == 0
}

// Priced returns the usage of one turn with its cost, or marked as unpriced. A charge that the provider reported takes precedence.
func (t *Team) Priced(model string, u schema.Usage) schema.Usage {
	charged := max(u.Dollars, 0)
	u.Dollars = 0
	u.Unpriced = 0
	if charged > 0 {
		return u.Plus(schema.Usage{Dollars: charged})
	}
	price := t.priceOf(model, u.Prompt())
	counted := u.Prompt()+u.Output > 0
	if !price.complete() || !counted && !t.IsFree(model) {
		return u.Plus(schema.Usage{Unpriced: 1})
	}
	return u.Plus(schema.Usage{Dollars: price.cost(u)})
}
