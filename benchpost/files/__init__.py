"""Read and replace users' files safely."""
