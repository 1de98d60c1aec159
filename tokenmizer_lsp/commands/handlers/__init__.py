"""What each command does. A handler takes the open memory and returns plain data."""
