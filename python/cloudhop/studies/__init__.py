"""What a study needs beside a score: the episodes themselves, videos of them, and sweeps."""
