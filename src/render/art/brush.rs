//! The few strokes that all pictures are made of.

use tiny_skia::{
    Color, FillRule, GradientStop, LineCap, LineJoin, LinearGradient, Paint, Path, PathBuilder,
    Pixmap, Point, Rect, SpreadMode, Stroke, Transform,
};

/// Red, green and blue.
pub type Rgb = [u8; 3];

pub fn flat(colour: Rgb) -> Paint<'static> {
    faded(colour, 1.0)
}

pub fn faded([red, green, blue]: Rgb, opacity: f32) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (opacity * 255.0) as u8);
    paint
}

/// Colours spread evenly from row `top` to row `bottom`.
pub fn gradient(top: f32, bottom: f32, colours: &[Rgb]) -> Paint<'static> {
    let stop = |(index, &[red, green, blue]): (usize, &Rgb)| {
        let position = index as f32 / (colours.len() - 1) as f32;
        GradientStop::new(position, Color::from_rgba8(red, green, blue, 255))
    };
    let shader = LinearGradient::new(
        Point::from_xy(0.0, top),
        Point::from_xy(0.0, bottom),
        colours.iter().enumerate().map(stop).collect(),
        SpreadMode::Pad,
        Transform::identity(),
    );
    Paint { shader: shader.expect("a gradient has length and colours"), ..Paint::default() }
}

pub struct Brush {
    pixmap: Pixmap,
    pub transform: Transform,
}

impl Brush {
    pub fn new(width: i32, height: i32) -> Self {
        let pixmap = Pixmap::new(width as u32, height as u32).expect("a picture is not empty");
        Self { pixmap, transform: Transform::identity() }
    }

    pub fn finish(self) -> Pixmap {
        self.pixmap
    }

    fn fill(&mut self, path: Option<Path>, paint: &Paint) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, paint, FillRule::Winding, self.transform, None);
        }
    }

    pub fn oval(
        &mut self,
        (x, y): (f32, f32),
        (half_width, half_height): (f32, f32),
        paint: &Paint,
    ) {
        let bounds =
            Rect::from_ltrb(x - half_width, y - half_height, x + half_width, y + half_height);
        self.fill(bounds.and_then(PathBuilder::from_oval), paint);
    }

    pub fn disc(&mut self, centre: (f32, f32), radius: f32, paint: &Paint) {
        self.oval(centre, (radius, radius), paint);
    }

    pub fn ring(&mut self, (x, y): (f32, f32), radius: f32, width: f32, paint: &Paint) {
        self.stroke(PathBuilder::from_circle(x, y, radius), width, paint);
    }

    pub fn block(&mut self, (left, top): (f32, f32), (width, height): (f32, f32), paint: &Paint) {
        self.fill(Rect::from_xywh(left, top, width, height).map(PathBuilder::from_rect), paint);
    }

    pub fn polygon(&mut self, points: &[(f32, f32)], paint: &Paint) {
        self.fill(through(points), paint);
    }

    /// A line through the points, with round ends and corners.
    pub fn line(&mut self, points: &[(f32, f32)], width: f32, paint: &Paint) {
        self.stroke(through(points), width, paint);
    }

    pub fn stroke(&mut self, path: Option<Path>, width: f32, paint: &Paint) {
        let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
        let stroke = Stroke { width, line_cap, line_join, ..Stroke::default() };
        if let Some(path) = path {
            self.pixmap.stroke_path(&path, paint, &stroke, self.transform, None);
        }
    }
}

fn through(points: &[(f32, f32)]) -> Option<Path> {
    let mut path = PathBuilder::new();
    path.move_to(points[0].0, points[0].1);
    points[1..].iter().for_each(|&(x, y)| path.line_to(x, y));
    path.finish()
}
