//! Plots as inline SVG, coloured by the page's style.

use std::fmt::{self, Display, Formatter};

use super::render::Escaped;
use super::sections::{count, time};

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
        self.x.place(value, LEFT, RIGHT)
    }

    fn y(&self, value: f64) -> f64 {
        self.y.place(value, BOTTOM, TOP)
    }

    fn grid(&self, f: &mut Formatter) -> fmt::Result {
        for &tick in &self.x.ticks {
            let (x, y, label) = (self.x(tick), BOTTOM + 16.0, (self.x.label)(tick));
            writeln!(f, r#"<path class="grid" d="M{x:.1} {TOP}V{BOTTOM}"/>"#)?;
            writeln!(f, r#"<text x="{x:.1}" y="{y}">{label}</text>"#)?;
        }
        for &tick in &self.y.ticks {
            let (x, y, label) = (LEFT - 8.0, self.y(tick), (self.y.label)(tick));
            writeln!(f, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
            writeln!(f, r#"<text class="left" x="{x}" y="{y:.1}">{label}</text>"#)?;
        }
        let (x, y) = (LEFT.midpoint(RIGHT), HEIGHT - 8.0);
        writeln!(f, r#"<text x="{x}" y="{y}">{}</text>"#, self.caption)
    }

    fn line(
        &self,
        f: &mut Formatter,
        class: &str,
        corners: impl Iterator<Item = (f64, f64)>,
    ) -> fmt::Result {
        write!(f, r#"<polyline class="{class}" points=""#)?;
        for (x, y) in corners {
            write!(f, "{:.1},{:.1} ", self.x(x), self.y(y))?;
        }
        writeln!(f, r#""/>"#)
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
        }
    }
}

impl Display for Plot {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let frame = self.frame();
        let caption = frame.caption;
        writeln!(f, r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{caption}">"#)?;
        frame.grid(f)?;
        if let Self::SpeedUp(points) = self {
            frame.line(f, "ideal", points.iter().map(|point| (point.x, point.x)))?;
            frame.line(f, "measured", points.iter().map(|point| (point.x, point.y)))?;
        }
        let (Self::TimeBySize(points) | Self::SpeedUp(points)) = self;
        for point in points {
            let (x, y, label) = (frame.x(point.x), frame.y(point.y), Escaped(&point.label));
            writeln!(
                f,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="4"><title>{label}</title></circle>"#
            )?;
        }
        writeln!(f, "</svg>")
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
