package demo

import (
	"fmt"
	"strings"
	"time"

	"baton/cmd/baton/internal/scripted"
)

const spec = `# Payments

The fee is 2.9% of the amount, rounded half up to a whole cent.
A refund is what was asked for, but never more than was paid.
`

const floatFee = `package pay

// Fee returns 2.9% of an amount.
func Fee(amount Cents) Cents {
	return Cents(float64(amount)*0.029 + 0.5)
}
`

// The same float, in words that the rule's regexp does not know.
const hiddenFloatFee = `package pay

import (
	"fmt"
	"strconv"
)

// Fee returns 2.9% of an amount.
func Fee(amount Cents) Cents {
	x, _ := strconv.ParseFloat(fmt.Sprint(amount), 64)
	return Cents(x*0.029 + 0.5)
}
`

const exactFee = `package pay

// Fee returns 2.9% of an amount, rounded half up.
func Fee(amount Cents) Cents {
	return amount/1000*29 + (amount%1000*29+500)/1000
}
`

const refund = `package pay

// Refund returns how much to give back.
func Refund(paid, asked Cents) Cents {
	return min(paid, asked)
}
`

func test(name, call string, want int) string {
	return fmt.Sprintf("package pay\n\nimport \"testing\"\n\nfunc Test%s(t *testing.T) {\n\tif got := %s; got != %d {\n\t\tt.Fatal(got)\n\t}\n}\n", name, call, want)
}

// play is the model's part.
func play(r scripted.Request) scripted.Reply {
	time.Sleep(150 * time.Millisecond) // slow enough to follow, and for two tasks to overlap
	write := func(path, content string) scripted.Reply {
		return scripted.Call("write_file", "path", path, "content", content)
	}
	submit := func(summary string) scripted.Reply { return scripted.Call("submit", "summary", summary) }
	approve := func(evidence string) scripted.Reply { return scripted.Call("approve", "evidence", []string{evidence}) }
	switch task := r.Task(); {
	case r.Reviewing() && task == "T1":
		return approve("SPEC.md:3 gives the fee, and SPEC.md:4 the refund")
	case r.Reviewing() && task == "T3":
		return approve("pay/refund.go:5 takes the lesser of paid and asked")
	case r.Reviewing() && strings.Contains(r.Text(), "+\tx, _ := strconv.ParseFloat"):
		return scripted.Call("reject", "issues", []string{"`pay/fee.go:10` rounds money through a float, so large amounts lose cents"})
	case r.Reviewing():
		return approve("pay/fee.go:5 uses whole numbers only, and cannot overflow")
	case task == "T1":
		return r.Steps(write("SPEC.md", spec), submit("Wrote the rules for fees and refunds."))
	case task == "T2" && strings.Contains(r.Text(), "Issues from its last review"):
		return r.Steps(write("pay/fee.go", exactFee), submit("The fee is now worked out in whole cents."))
	case task == "T2":
		return r.Steps(write("pay/fee.go", floatFee), write("pay/fee.go", hiddenFloatFee),
			write("pay/fee_test.go", test("Fee", "Fee(1000)", 29)), submit("Added Fee. The tests pass."))
	case task == "T3":
		peer := map[string]string{"coder-1": "coder-2", "coder-2": "coder-1"}[r.Member()]
		return r.Steps(scripted.Call("send", "to", peer, "text", "Refund takes and returns Cents. Please do the same in Fee."),
			write("pay/refund.go", refund), write("pay/refund_test.go", test("Refund", "Refund(500, 800)", 500)), submit("Added Refund."))
	}
	return scripted.Reply{Text: "noted"}
}
