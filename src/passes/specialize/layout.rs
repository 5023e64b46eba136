//! Offsets and strides were fixed for an array's default length, so a longer one can run into what
//! follows it.

use std::collections::BTreeMap;

use super::refusal;
use crate::editor::Editor;
use crate::error::{Error, Result};
use crate::spirv::{Decoration, Id, IdMap, Inst, Module, Op};

const POINTER_BYTES: u64 = 8;

/// How far a struct, or an array with a stride, reaches.
#[derive(Clone, Copy)]
struct Extent {
    /// Where `last_element` starts.
    offset: u64,
    /// The scalar, vector or matrix with which an array ends. A matrix's size is up to the struct
    /// member that it is in.
    last_element: Id,
    holds_array: bool,
}

/// What a struct member's decorations say.
#[derive(Clone, Copy, Default)]
struct MemberLayout {
    offset: Option<u64>,
    matrix_stride: Option<u64>,
    is_row_major: bool,
}

/// A struct member that has an `Offset`.
struct PlacedMember {
    index: u32,
    offset: u64,
    layout: MemberLayout,
}

#[derive(Default)]
struct Extents(IdMap<Option<Extent>>);

impl Extents {
    fn of(&self, ty: Id) -> Extent {
        self.0[ty].unwrap_or(Extent {
            offset: 0,
            last_element: ty,
            holds_array: false,
        })
    }
}

impl Extent {
    fn size(self, module: &Module, member: MemberLayout) -> u64 {
        let last_size = element_size(module, self.last_element, member);
        self.offset.saturating_add(last_size)
    }
}

pub fn check_layouts(editor: &Editor<'_>) -> Result<()> {
    let mut extents = Extents::default();
    for &id in &editor.sections.declarations {
        extents.0[id] = match editor.op(id) {
            Op::TypeStruct => Some(struct_extent(editor, &extents, id)?),
            Op::TypeArray | Op::TypeRuntimeArray => array_extent(editor, &extents, id)?,
            _ => continue,
        };
    }
    Ok(())
}

fn struct_extent(editor: &Editor<'_>, extents: &Extents, ty: Id) -> Result<Extent> {
    let mut end = 0;
    let mut end_of_arrays = None;
    for member in members_by_offset(editor, ty) {
        if end_of_arrays.is_some_and(|end| member.offset < end) {
            return Err(overlap());
        }
        let extent = extents.of(editor.member_type(ty, member.index));
        let size = extent.size(editor, member.layout);
        end = member.offset.saturating_add(size);
        if extent.holds_array {
            end_of_arrays = Some(end);
        }
    }
    Ok(Extent {
        offset: end,
        last_element: Id::NONE,
        holds_array: end_of_arrays.is_some(),
    })
}

/// An array whose length is still open counts as having one element.
fn array_extent(editor: &Editor<'_>, extents: &Extents, ty: Id) -> Result<Option<Extent>> {
    let Some(stride) = array_stride(editor, ty) else {
        return Ok(None);
    };
    let element = extents.of(editor.get(ty).element_type());
    if element.holds_array && element.size(editor, MemberLayout::default()) > stride {
        return Err(overlap());
    }
    let last_index = editor.member_count(ty).unwrap_or(1).saturating_sub(1);
    let offset = (u64::from(last_index) * stride).saturating_add(element.offset);
    Ok(Some(Extent {
        offset,
        last_element: element.last_element,
        holds_array: true,
    }))
}

/// The bytes from the start of a scalar, vector, matrix or pointer to the end of its last number.
fn element_size(module: &Module, ty: Id, member: MemberLayout) -> u64 {
    let inst = module.get(ty);
    match inst.op {
        Op::TypeInt | Op::TypeFloat => scalar_size(module, ty),
        Op::TypePointer | Op::TypeUntypedPointerKHR => POINTER_BYTES,
        Op::TypeVector => {
            u64::from(inst.component_count()) * scalar_size(module, inst.element_type())
        }
        Op::TypeMatrix => matrix_size(module, inst, member),
        _ => 0,
    }
}

fn matrix_size(module: &Module, matrix: Inst<'_>, member: MemberLayout) -> u64 {
    let column = module.get(matrix.element_type());
    let columns = u64::from(matrix.component_count());
    let rows = u64::from(column.component_count());
    let vector_count = if member.is_row_major { rows } else { columns };
    let vector_length = if member.is_row_major { columns } else { rows };

    let vector_size = vector_length * scalar_size(module, column.element_type());
    let stride = member.matrix_stride.unwrap_or(vector_size);
    let last_vector_offset = vector_count.saturating_sub(1).saturating_mul(stride);
    last_vector_offset.saturating_add(vector_size)
}

fn scalar_size(module: &Module, ty: Id) -> u64 {
    u64::from(module.get(ty).bit_width() / 8)
}

fn array_stride(editor: &Editor<'_>, ty: Id) -> Option<u64> {
    for id in editor.decorations().of(ty) {
        if let Some((Decoration::ArrayStride, &[stride])) = editor.get(id).decoration() {
            return Some(stride.into());
        }
    }
    None
}

fn members_by_offset(editor: &Editor<'_>, ty: Id) -> Vec<PlacedMember> {
    let mut members = Vec::new();
    for (index, layout) in member_layouts(editor, ty) {
        if let Some(offset) = layout.offset {
            members.push(PlacedMember {
                index,
                offset,
                layout,
            });
        }
    }
    members.sort_by_key(|member| member.offset);
    members
}

fn member_layouts(editor: &Editor<'_>, ty: Id) -> BTreeMap<u32, MemberLayout> {
    let mut layouts: BTreeMap<u32, MemberLayout> = BTreeMap::new();
    for id in editor.decorations().of(ty) {
        let inst = editor.get(id);
        let Some(index) = inst.member() else {
            continue;
        };
        let layout = layouts.entry(index).or_default();
        match inst.decoration() {
            Some((Decoration::Offset, &[offset])) => layout.offset = Some(offset.into()),
            Some((Decoration::MatrixStride, &[stride])) => {
                layout.matrix_stride = Some(stride.into())
            }
            Some((Decoration::RowMajor, _)) => layout.is_row_major = true,
            _ => {}
        }
    }
    layouts
}

fn overlap() -> Error {
    refusal("an array in a block would overlap what follows it".into())
}
