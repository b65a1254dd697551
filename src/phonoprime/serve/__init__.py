"""An HTTP server with OpenAI's transcription API, and a page that uses it."""
