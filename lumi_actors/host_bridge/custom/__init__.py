"""Finding what the user and the project have set up: rules, skills, hooks, servers, and trust."""
