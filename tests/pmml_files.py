"""Small standard PMML files, spelled out by hand so that they owe nothing to the writer."""

import pyarrow as pa
import pyarrow.csv

from tests.shared import shared

CASES = (
    *("bigml-diabetes", "dmg-spec-example", "drools-derived-iris", "drools-repeated-names", "knime-iris"),
    *("knime-onehot-audit", "nyoka-scaler-wine", "rapidminer-iris", "rattle-3.2-audit"),
    *("rattle-hclust-iris", "rattle-kmeans-iris", "sklearn2pmml-float32-wine"),
    *("sklearn2pmml-mixed-columns", "sklearn2pmml-scaler-pca-wine", "spark-mllib-iris"),
)


def read_csv(path, as_text=False):
    """A case's table, in which only an empty cell is a gap."""
    types = dict.fromkeys(pyarrow.csv.read_csv(path).column_names, pa.string()) if as_text else {}
    options = pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
    return pyarrow.csv.read_csv(path, convert_options=options)


def case_text(name):
    return shared(f"pmml/{name}/model.pmml").read_text(encoding="utf-8")


def data_field(name, dtype="double", content=""):
    optype = "categorical" if dtype in ("string", "boolean") else "continuous"
    return f'<DataField name="{name}" optype="{optype}" dataType="{dtype}">{content}</DataField>'


def derived(name, expression, dtype="double"):
    optype = "categorical" if dtype in ("string", "boolean") else "continuous"
    return f'<DerivedField name="{name}" optype="{optype}" dataType="{dtype}">{expression}</DerivedField>'


def ref(name):
    return f'<FieldRef field="{name}"/>'


def constant(value, dtype=None):
    return f'<Constant dataType="{dtype}">{value}</Constant>' if dtype else f"<Constant>{value}</Constant>"


def apply(function, *args, **attributes):
    more = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<Apply function="{function}"{more}>{"".join(args)}</Apply>'


def function(name, parameters, body, dtype="double"):
    fields = "".join(f'<ParameterField name="{parameter}"/>' for parameter in parameters)
    attributes = f'name="{name}" optype="continuous" dataType="{dtype}"'
    return f"<DefineFunction {attributes}>{fields}{body}</DefineFunction>"


def transformed(name, expression, dtype="double"):
    return (
        f'<OutputField name="{name}" feature="transformedValue" dataType="{dtype}">{expression}</OutputField>'
    )


def pmml(
    data=None,
    mining='<MiningField name="x"/>',
    *,
    functions="",
    local="",
    output="",
    measure='<ComparisonMeasure kind="distance"><cityBlock/></ComparisonMeasure>',
    fields='<ClusteringField field="x"/>',
    centers=("0", "10"),
    last="",
):
    """A ClusteringModel with each part on a line of its own. By default, centres 0 and 10 in x."""
    clusters = "".join(f'<Cluster><Array type="real">{center}</Array></Cluster>' for center in centers)
    return f"""<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>
<DataDictionary>{data or data_field("x")}</DataDictionary>
<TransformationDictionary>{functions}</TransformationDictionary>
<ClusteringModel functionName="clustering" modelClass="centerBased" numberOfClusters="{len(centers)}">
<MiningSchema>{mining}</MiningSchema>
{output and f"<Output>{output}</Output>"}
<LocalTransformations>{local}</LocalTransformations>
{measure}
{fields}
{clusters}
{last}</ClusteringModel></PMML>"""
