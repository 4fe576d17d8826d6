# A lead splits the work, a pool does it, and the lead sends back what falls short.
#   baton flow supervise goal="..." [check="..."] --workers 4
goal = args.get("goal") or fail('give goal="..."')

split = wait(task("Split: " + goal, role="planner",
                  body='Add no tasks. Submit the pieces as your summary, each on a line that starts with "- ".',
                  accept="each piece can be done without the others, and together they meet the goal"))
pieces = [line.strip()[2:] for line in split.report.splitlines() if line.strip().startswith("- ")]
if split.state != "completed" or not pieces:
    fail("the lead did not split the work: " + split.report)

for r in wait([task(piece, after=split.id, review="planner", check=args.get("check")) for piece in pieces]):
    print(r.id, r.state, r.title)
