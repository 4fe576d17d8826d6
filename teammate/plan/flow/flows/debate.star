# Independent positions, a bounded exchange, and a judge who records the dissent.
#   baton flow debate question="..." [sides=2] [rounds=1]
question = args.get("question") or args.get("goal") or fail('give question="..."')
sides = range(1, int(args.get("sides", "2")) + 1)

latest = [task("Position %d: %s" % (side, question), role="designer",
               body="Take a position of your own, and argue it from evidence. Write no file.",
               accept="it takes one clear position, and gives its reasons") for side in sides]
said = list(latest)
for round in range(1, int(args.get("rounds", "1")) + 1):
    latest = [task("Reply %d of side %d: %s" % (round, side, question), role="designer", after=latest,
                   body="You hold the position of %s. Answer the others, and concede what you must. Write no file." % latest[side - 1],
                   accept="it answers the strongest point against it") for side in sides]
    said += latest

print(wait(task("Decide: " + question, role="reporter", after=said,
                accept=["it makes one decision, and says why", "it records the dissent, and who holds it"])).report)
