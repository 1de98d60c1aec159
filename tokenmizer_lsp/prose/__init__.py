"""The one place where natural language is interpreted: sentences, words and the trained reader."""
