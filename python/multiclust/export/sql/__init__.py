"""A model as one SELECT."""

from collections.abc import Sequence

from multiclust._messages import check_choice
from multiclust.export.regions import check_view_names
from multiclust.export.sql.dialects import DIALECTS
from multiclust.export.sql.fields import translate
from multiclust.export.sql.query import Sql, select
from multiclust.export.sql.views import Labeller
from multiclust.model import Model

#: Databases take minutes to plan a query over more centre values than this.
MAX_VALUES = 100_000


def to_sql(model: Model, table: str | Sequence[str], dialect: str) -> str:
    """See ``Model.to_sql``."""
    check_choice("dialect", dialect, list(DIALECTS))
    speech = DIALECTS[dialect]
    values = sum(cluster.centers.size for cluster in model.clusters)
    values += sum(len(numbers) for _, _, numbers in model._scoring.pipeline.compiler.steps.steps)
    if values > MAX_VALUES:
        raise ValueError(
            f"the model is too large for SQL: its centres and derived fields hold {values:,} numbers, "
            f"and the limit is {MAX_VALUES:,}; score with labels() or fit a smaller model"
        )
    check_view_names(model)
    fields, invalid = translate(model, speech)
    labeller = Labeller(model, speech, fields)
    labels = {view.name: labeller.label(view) for view in model.views}
    if invalid:
        labels = {
            name: Sql("CASE WHEN {0} THEN -1 ELSE {1} END", invalid, label) for name, label in labels.items()
        }
    source = ".".join(map(speech.name, [table] if isinstance(table, str) else table))
    return select(labels, source, speech)
