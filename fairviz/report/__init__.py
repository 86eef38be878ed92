"""The figures and their wording, the HTML reports and the slider's board."""
