//! Plots as inline SVG, coloured by the page's style.

use maud::{Markup, Render, html};

use super::numbers::{count, time};

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 280.0;
/// The edges of the area that points are drawn in.
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 36.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 44.0;

pub struct Point {
    pub x: f64,
    pub y: f64,
    pub label: String,
}

pub enum Plot {
    /// Seconds over instructions, on logarithmic axes.
    TimeBySize(Vec<Point>),
    /// Speed-up over threads, beside the ideal.
    SpeedUp(Vec<Point>),
    /// Our seconds over another program's, on equal logarithmic axes.
    Contest(Vec<Point>),
}

struct Axis {
    /// Ascending; the first and the last are the ends of the axis.
    ticks: Vec<f64>,
    scale: fn(f64) -> f64,
    label: fn(f64) -> String,
}

impl Axis {
    fn logarithmic(values: impl Iterator<Item = f64> + Clone, label: fn(f64) -> String) -> Self {
        // An unvalidated module may have no instructions, and zero has no logarithm.
        let scale = |value: f64| value.max(1e-9).log10();
        let decades = values.map(|value| scale(value).floor() as i32);
        let (low, high) = (decades.clone().min().unwrap_or(0), decades.max().unwrap_or(0));
        let ticks = (low..=high + 1).map(|decade| 1.0 / 10f64.powi(-decade)).collect();
        Self { ticks, scale, label }
    }

    fn from_zero(values: impl Iterator<Item = f64>, label: fn(f64) -> String) -> Self {
        let end = values.fold(1.0, f64::max).ceil() as usize;
        let step = end.div_ceil(8);
        let ticks = (0..=end.div_ceil(step)).map(|tick| (tick * step) as f64).collect();
        Self { ticks, scale: |value| value, label }
    }

    fn place(&self, value: f64, start: f64, end: f64) -> f64 {
        let [low, high] = [self.ticks[0], self.ticks[self.ticks.len() - 1]].map(self.scale);
        start + (end - start) * ((self.scale)(value) - low) / (high - low)
    }
}

struct Frame {
    x: Axis,
    y: Axis,
    caption: &'static str,
}

impl Frame {
    fn x(&self, value: f64) -> f64 {
        self.x.place(value, LEFT, RIGHT).round()
    }

    fn y(&self, value: f64) -> f64 {
        self.y.place(value, BOTTOM, TOP).round()
    }

    fn grid(&self) -> Markup {
        html! {
            @for &tick in &self.x.ticks {
                line .grid x1=(self.x(tick)) y1=(TOP) x2=(self.x(tick)) y2=(BOTTOM) {}
                text x=(self.x(tick)) y=(BOTTOM + 16.0) { ((self.x.label)(tick)) }
            }
            @for &tick in &self.y.ticks {
                line .grid x1=(LEFT) y1=(self.y(tick)) x2=(RIGHT) y2=(self.y(tick)) {}
                text .left x=(LEFT - 8.0) y=(self.y(tick)) { ((self.y.label)(tick)) }
            }
            text x=(LEFT.midpoint(RIGHT)) y=(HEIGHT - 8.0) { (self.caption) }
        }
    }

    fn line(&self, class: &str, corners: impl Iterator<Item = (f64, f64)>) -> Markup {
        html! {
            polyline class=(class)
                points={ @for (x, y) in corners { (self.x(x)) "," (self.y(y)) " " } } {}
        }
    }
}

impl Plot {
    fn frame(&self) -> Frame {
        match self {
            Self::TimeBySize(points) => Frame {
                x: Axis::logarithmic(points.iter().map(|point| point.x), count),
                y: Axis::logarithmic(points.iter().map(|point| point.y), time),
                caption: "Time over input instructions; each point is a module",
            },
            Self::SpeedUp(points) => Frame {
                x: Axis::from_zero(points.iter().map(|point| point.x), count),
                y: Axis::from_zero(points.iter().map(|point| point.y.max(point.x)), count),
                caption: "Speed-up over threads; the dashed line is the ideal",
            },
            Self::Contest(points) => {
                let axis = || Axis::logarithmic(points.iter().flat_map(|it| [it.x, it.y]), time);
                let caption = "Our time (up) and theirs (across); below the line we are faster";
                Frame { x: axis(), y: axis(), caption }
            }
        }
    }
}

impl Render for Plot {
    fn render(&self) -> Markup {
        let frame = self.frame();
        let (Self::TimeBySize(points) | Self::SpeedUp(points) | Self::Contest(points)) = self;
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(frame.caption) {
                (frame.grid())
                @if let Self::SpeedUp(_) = self {
                    (frame.line("ideal", points.iter().map(|point| (point.x, point.x))))
                    (frame.line("measured", points.iter().map(|point| (point.x, point.y))))
                }
                @if let Self::Contest(_) = self {
                    (frame.line("ideal", frame.x.ticks.iter().map(|&tick| (tick, tick))))
                }
                @for Point { x, y, label } in points {
                    circle cx=(frame.x(*x)) cy=(frame.y(*y)) r="4" { title { (label) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_end_on_round_numbers_around_their_values() {
        let axis = Axis::logarithmic([0.002, 0.5].into_iter(), time);
        let labels: Vec<_> = axis.ticks.iter().copied().map(time).collect();
        assert_eq!(labels, ["1.00 ms", "10.0 ms", "100 ms", "1.00 s"]);
        assert_eq!(axis.place(0.01, 300.0, 0.0).round(), 200.0);
        assert_eq!(Axis::logarithmic([100.0].into_iter(), count).ticks.len(), 2);
        assert_eq!(Axis::from_zero([17.0].into_iter(), count).ticks.last(), Some(&18.0));
    }

    #[test]
    fn zero_has_a_place_on_a_logarithmic_axis() {
        let axis = Axis::logarithmic([0.0, 50.0].into_iter(), count);
        assert_eq!(axis.place(0.0, 10.0, 300.0).round(), 10.0);
    }
}
