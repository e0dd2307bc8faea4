"""The file tools and the trash."""
