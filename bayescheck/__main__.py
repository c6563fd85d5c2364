from bayescheck.cli import main

raise SystemExit(main())
