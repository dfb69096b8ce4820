"""The child process. Nothing else imports bpy."""
