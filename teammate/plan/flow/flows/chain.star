# Analyst, designer, coder, review, tester: each builds on the one before.
#   baton flow chain goal="..." [check="go test ./..."]
goal = args.get("goal") or fail('give goal="..."')
check = args.get("check")

proposal = task("Propose: " + goal, role="analyst",
                accept="it states the scope and the constraints, and makes no technical choice")
spec = task("Design: " + goal, role="designer", after=proposal,
            accept="the spec meets every constraint of the proposal, and covers the error cases")
code = task("Build: " + goal, after=spec, check=check,
            accept="the code does what the spec says, and has tests")
tests = task("Test: " + goal, role="tester", after=[spec, code], check=check,
             accept="the tests follow the spec, edges included, and the report gives results and coverage")
print(wait(tests).report)
