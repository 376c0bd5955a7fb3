//! The compiled model: a program that derives the fields, a measure, and views of clusters.
//!
//! It follows Definitions 1 and 2 of Günnemann, Kremer and Seidl's PMML extension (2011).

pub mod ops;
pub mod program;
pub mod tile;

use crate::ensure;
use crate::error::Result;
use program::{Program, Tile};
use tile::Lane;

/// How a row's value x and a centre's value y give one number.
#[derive(Clone, Debug, PartialEq)]
pub enum Compare {
    AbsDiff,
    GaussSim {
        scale: f64,
    },
    Delta,
    Equal,
    /// x and y are positions in a square matrix.
    Table {
        size: usize,
        cells: Vec<f64>,
    },
}

#[derive(Clone, Debug)]
pub struct Field {
    /// The step of the program that gives the field's value.
    pub step: usize,
    pub compare: Compare,
    pub weight: f64,
    /// The field's share in the adjustment for gaps.
    pub gap_weight: f64,
    /// It depends on no input, so it does not count as something known about a row.
    pub constant: bool,
}

/// How the fields' numbers combine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    SquaredEuclidean,
    Euclidean,
    CityBlock,
    Chebychev,
    Minkowski(f64),
    /// A ratio of weighted counts of the (row, centre) pairs 00, 01, 10 and 11.
    Binary {
        above: [f64; 4],
        below: [f64; 4],
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Normalization {
    None,
    Product,
    Inverse,
}

#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub combine: Combine,
    /// The highest score wins, not the lowest.
    pub similarity: bool,
    pub normalization: Normalization,
}

impl Measure {
    pub fn distance(combine: Combine, normalization: Normalization) -> Self {
        Self { combine, similarity: false, normalization }
    }

    /// Whether a limit on this field's comparison is a floor, not a ceiling.
    pub fn higher_is_closer(&self, field: &Field) -> bool {
        match field.compare {
            Compare::AbsDiff | Compare::Delta => false,
            Compare::GaussSim { .. } | Compare::Equal => true,
            Compare::Table { .. } => self.similarity,
        }
    }
}

/// The limit that every score meets.
pub fn no_limit(higher_is_closer: bool) -> f64 {
    if higher_is_closer { f64::NEG_INFINITY } else { f64::INFINITY }
}

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// Positions in the model's fields, ascending.
    pub dims: Vec<usize>,
    /// Centre after centre, one value per dim.
    pub centers: Vec<f64>,
    /// Univariate deviations, laid out like the centres.
    pub deviations: Option<Vec<f64>>,
    /// One multivariate deviation per centre.
    pub radii: Option<Vec<f64>>,
}

impl Cluster {
    pub fn n_centers(&self) -> usize {
        self.centers.len() / self.dims.len()
    }

    pub fn center(&self, index: usize) -> &[f64] {
        &self.centers[index * self.dims.len()..][..self.dims.len()]
    }

    pub fn deviations_of(&self, index: usize) -> Option<&[f64]> {
        self.deviations.as_ref().map(|all| &all[index * self.dims.len()..][..self.dims.len()])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Best,
    /// The best centre wins if some centre's region holds the row.
    BestWithinAny,
    /// The best centre wins if its own region holds the row.
    BestWithinOwn,
    Region,
}

#[derive(Clone, Debug)]
pub struct View {
    pub rule: Rule,
    pub clusters: Vec<Cluster>,
}

pub struct Model {
    pub program: Program,
    pub fields: Vec<Field>,
    pub measure: Measure,
    pub views: Vec<View>,
}

impl Model {
    /// A model whose fields are a table's own columns: what a method scores with while it fits.
    pub fn over_columns(n_columns: usize, measure: Measure, views: Vec<View>) -> Result<Self> {
        let field =
            |step| Field { step, compare: Compare::AbsDiff, weight: 1.0, gap_weight: 1.0, constant: false };
        let fields = (0..n_columns).map(field).collect();
        Ok(Self { program: Program::of_columns(n_columns)?, fields, measure, views })
    }

    /// A field's values in a tile.
    #[inline(always)]
    pub fn lane<'t>(&self, tile: &'t Tile, field: usize) -> &'t Lane {
        self.program.lane(tile, self.fields[field].step)
    }

    /// The factor that makes the best score the lowest.
    pub fn sign(&self) -> f64 {
        if self.measure.similarity { -1.0 } else { 1.0 }
    }

    #[inline(always)]
    pub fn is_abs_diff(&self, cluster: &Cluster) -> bool {
        cluster.dims.iter().all(|&dim| matches!(self.fields[dim].compare, Compare::AbsDiff))
    }

    /// Checks the shapes that the kernels rely on.
    pub fn check(&self) -> Result<()> {
        ensure!(self.fields.iter().all(|field| self.program.keeps(field.step)), "a field has no value");
        for cluster in self.views.iter().flat_map(|view| &view.clusters) {
            let ascending = cluster.dims.is_sorted_by(|a, b| a < b);
            let known = cluster.dims.last().is_some_and(|&last| last < self.fields.len());
            ensure!(ascending && known, "a cluster's dims must be distinct fields, in order");
            let (values, centers) = (cluster.centers.len(), cluster.n_centers());
            let complete = centers > 0
                && values == centers * cluster.dims.len()
                && cluster.deviations.as_ref().is_none_or(|all| all.len() == values)
                && cluster.radii.as_ref().is_none_or(|all| all.len() == centers);
            ensure!(complete, "a cluster's centres and deviations do not match its dims");
        }
        Ok(())
    }
}
