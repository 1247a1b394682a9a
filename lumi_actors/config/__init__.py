"""What the user and the project have set up: settings, rules, skills, hooks, servers and trust."""
