# For the tests of launch/track.py. The last two let MLflow keep its store in SQLite.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - wandb
  - mlflow-skinny
  - sqlalchemy
  - alembic
