# Plan, four researchers side by side, two verifiers for each claim, and a cited
# report that holds only the claims that both passed.
#   baton flow research question="..." [claims=12]
question = args.get("question") or args.get("goal") or fail('give question="..."')

def listed(r):
    lines = r.report.splitlines() if r.state == "completed" else []
    return [line.strip()[2:] for line in lines if line.strip().startswith("- ")]

LIST = 'Submit them as your summary, each on a line that starts with "- ". Write no file.'
angles = listed(wait(task("Plan the research: " + question, role="analyst",
                          body='Give four separate questions. Begin one that needs arithmetic with "Calculate". ' + LIST,
                          accept="together the questions cover the subject")))[:4] or fail("the plan has no questions")

found = wait([task(angle, role="coder" if angle.startswith("Calculate") else "researcher",
                   body="Give your claims, each with its source or its calculation. " + LIST,
                   accept="each claim names its source") for angle in angles])
claims = [claim for r in found for claim in listed(r)][:int(args.get("claims", "12"))]

# Neither verifier sees the research, or the other.
checks = [[task("Verify (%d of 2): %s" % (n, claim), role="researcher",
                body="Check this against its source. Begin your summary with PASS or FAIL. Then give the evidence.",
                accept="it gives a verdict, with evidence") for n in (1, 2)] for claim in claims]
passed = [claim for claim, pair in zip(claims, checks)
          if all([r.state == "completed" and r.report.strip().upper().startswith("PASS") for r in wait(pair)])]

if not passed:
    print("None of the %d claims passed both verifiers." % len(claims))
else:
    print(wait(task("Report: " + question, role="reporter",
                    body="Use these claims and no others:\n" + "\n".join(["- " + claim for claim in passed]),
                    accept="it holds only the listed claims, each with its source")).report)
