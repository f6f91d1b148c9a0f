"""`python -m distbli`."""

from distbli.cli.main import main

raise SystemExit(main())
