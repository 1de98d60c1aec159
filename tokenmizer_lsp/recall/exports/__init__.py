"""The whole graph as JSON, Markdown, Mermaid or one offline web page."""
