//! An experiment's curves as an SVG picture.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::simulation::{Axis, Curve, Experiment, Measure, Point};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const SIZE: (u32, u32) = (900, 380);
const FONT: &str = "sans-serif";
/// Okabe and Ito's, which stay distinct under colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(90, 90, 90),
];
const GRID: RGBColor = RGBColor(232, 232, 232);

pub fn write(path: &Path, experiment: &Experiment, curves: &[Curve]) -> anyhow::Result<()> {
    let page = SVGBackend::new(path, SIZE).into_drawing_area();
    page.fill(&WHITE)?;
    let page = page.margin(10, 0, 0, 0).titled(&experiment.title, (FONT, 20))?;
    match experiment.measure {
        Measure::Failures => phase_diagram(&page, curves)?,
        Measure::Max => panels(&page, experiment, curves, "largest error in R", None)?,
        Measure::Mae => {
            let floor = experiment.sweeps.first().map(|sweep| sweep.planted.mae_of_truth());
            panels(&page, experiment, curves, "expected MAE", floor)?;
        }
    }
    Ok(page.present()?)
}

fn axis_name(axis: Axis) -> &'static str {
    match axis {
        Axis::Rate => "observation rate p",
        Axis::Contrast => "α − β",
    }
}

/// The paper's measure on the left and the RMSE on the right, above their legend.
fn panels(
    page: &Area,
    experiment: &Experiment,
    curves: &[Curve],
    name: &str,
    floor: Option<f64>,
) -> anyhow::Result<()> {
    let (charts, key) = page.split_vertically(page.dim_in_pixel().1 - 30);
    let (left, right) = charts.split_horizontally(SIZE.0 / 2);
    lines(&left, experiment.axis, name, curves, floor, |point| point.get(experiment.measure))?;
    lines(&right, experiment.axis, "RMSE to R", curves, None, |point| point.errors.rmse)?;
    let step = (SIZE.0 as usize - 60) / curves.len();
    for ((curve, colour), x) in curves.iter().zip(COLOURS).zip((50..).step_by(step)) {
        key.draw(&Circle::new((x, 12), 5, colour.filled()))?;
        key.draw(&Text::new(curve.label.as_str(), (x + 10, 6), (FONT, 15)))?;
    }
    Ok(())
}

/// The curves, with dashes at each one's p* and at the `floor`.
fn lines(
    area: &Area,
    axis: Axis,
    name: &str,
    curves: &[Curve],
    floor: Option<f64>,
    value: impl Fn(&Point) -> f64,
) -> anyhow::Result<()> {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let right = 1.03 * points().map(|point| point.x).fold(0.0, f64::max);
    let top = 1.08 * points().map(&value).fold(0.0, f64::max);
    let mut chart = frame(area).build_cartesian_2d(0.0..right, 0.0..top)?;
    (chart.configure_mesh().x_labels(9).y_labels(7).max_light_lines(0).bold_line_style(GRID))
        .label_style((FONT, 15))
        .x_desc(axis_name(axis))
        .y_desc(name)
        .draw()?;
    if let Some(floor) = floor {
        let level = [(0.0, floor), (right, floor)];
        chart.draw_series(DashedLineSeries::new(level, 5, 4, BLACK.into()))?;
    }
    // Backwards, so that the first curves lie on top.
    for (curve, colour) in curves.iter().zip(COLOURS).rev() {
        if let Some(rate) = curve.threshold {
            let upright = [(rate, 0.0), (rate, top)];
            chart.draw_series(DashedLineSeries::new(upright, 5, 4, colour.into()))?;
        }
        let path = curve.points.iter().map(|point| (point.x, value(point)));
        chart.draw_series(LineSeries::new(path.clone(), colour.stroke_width(2)))?;
        chart.draw_series(path.map(|point| Circle::new(point, 3, colour.filled())))?;
    }
    Ok(())
}

/// A column for each curve, darker where more trials failed, and p* across them.
fn phase_diagram(page: &Area, curves: &[Curve]) -> anyhow::Result<()> {
    let rates: Vec<f64> = curves[0].points.iter().map(|point| point.x).collect();
    let half_step = (rates[1] - rates[0]) / 2.0;
    let heights = rates[0] - half_step..rates[rates.len() - 1] + half_step;
    let mut chart = frame(page).build_cartesian_2d(-0.5..curves.len() as f64 - 0.5, heights)?;
    (chart.configure_mesh().disable_mesh().x_labels(curves.len()).y_labels(rates.len()))
        .x_label_formatter(&|&column| curves[column.round() as usize].label.clone())
        .label_style((FONT, 15))
        .x_desc("the graph's information Is (numbers: share of trials that failed; line: p*)")
        .y_desc(axis_name(Axis::Rate))
        .draw()?;
    let columns = || (0..).map(f64::from).zip(curves);
    for (column, curve) in columns() {
        for &Point { x: rate, failures, .. } in &curve.points {
            let corners = [(column - 0.5, rate - half_step), (column + 0.5, rate + half_step)];
            let shade = COLOURS[0].mix(0.05 + 0.5 * failures).filled();
            let label = Text::new(format!("{failures:.1}"), (-8, -6), (FONT, 15));
            chart.draw_series([Rectangle::new(corners, shade)])?;
            chart.draw_series(
                (failures > 0.0).then(|| EmptyElement::at((column - 0.3, rate)) + label),
            )?;
        }
    }
    let threshold = columns().filter_map(|(column, curve)| Some((column, curve.threshold?)));
    chart.draw_series(
        LineSeries::new(threshold, COLOURS[1].filled().stroke_width(3)).point_size(3),
    )?;
    Ok(())
}

fn frame<'a, 'b>(area: &'a Area<'b>) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(12).x_label_area_size(42).y_label_area_size(58);
    builder
}
