"""Work that is kept in the database: claiming it, holding its lease, and waking the workers."""
