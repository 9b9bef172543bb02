"""A trained model in use: its folder, transcription of long recordings, and new words."""
