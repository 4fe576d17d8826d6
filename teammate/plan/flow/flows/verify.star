# Generate and check against explicit criteria, up to a limit, then fall back.
#   baton flow verify goal="..." criteria="a; b" [check="..."] [tries=2] [fallback="..."]
goal = args.get("goal") or fail('give goal="..."')
criteria = [c.strip() for c in args.get("criteria", "").split(";") if c.strip()] or fail('give criteria="a; b"')
tries = int(args.get("tries", "2"))

def attempt():
    for n in range(1, tries + 1):
        turn = "try %d of %d" % (n, tries)
        r = wait(task(goal, key="%s (%s)" % (goal, turn), body="This is %s." % turn, accept=criteria, check=args.get("check")))
        if r.state == "completed":
            return "Verified: " + r.report
        cancel(r.id, "it did not meet the criteria: " + r.report)
    fallback = args.get("fallback", "Change nothing, and report why this could not be done")
    r = wait(task("Fallback: " + fallback, body="%d tries at this failed: %s" % (tries, goal)))
    return "Not verified after %d tries. The fallback is %s: %s" % (tries, r.state, r.report)

print(attempt())
