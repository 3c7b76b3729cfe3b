// SPDX-License-Identifier: GPL-2.0

//! The library through its public interface.

mod binding;
mod expressions;
mod files;
mod properties;
