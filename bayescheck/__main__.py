from bayescheck.cli import run

raise SystemExit(run())
