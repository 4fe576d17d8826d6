# One clean context for each item or file, then one synthesis.
#   baton flow fanout goal="..." items=a,b,c [role=coder]
#   baton flow fanout goal="..." files="$(git ls-files '*.go')"
goal = args.get("goal") or fail('give goal="..."')
given = args.get("items") or args.get("files") or fail("give items=a,b,c or files=a,b,c")
items = [item.strip() for item in given.replace("\n", ",").split(",") if item.strip()]

parts = wait([
    task("%s: %s" % (goal, item), role=args.get("role", "coder"), files=item if "files" in args else None,
         body="Deal with %s only, and say in your summary what you found or did." % item)
    for item in items
])
missing = [p.title for p in parts if p.state != "completed"]
print(wait(task("Sum up: " + goal, role="reporter", after=[p.id for p in parts if p.state == "completed"],
                body="Say that these were not done: " + "; ".join(missing) if missing else None,
                accept="it covers every item, and cites the task behind each point")).report)
