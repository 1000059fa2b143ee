from tolman.cli.main import main

raise SystemExit(main())
