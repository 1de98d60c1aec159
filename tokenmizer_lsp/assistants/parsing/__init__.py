"""What the assistants' readers share: tailing, tool calls, hunks and prompts."""
