from ownerfactor.cli import main

raise SystemExit(main())
