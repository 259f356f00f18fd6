"""Files of death certificates, their codes and their summaries."""
