title: MA-PaPSP, replicated
author: The mapapsp contributors
copyright: "2026"
exclude_patterns: [downloads, results] # copied into the site, and not rendered
bibtex_bibfiles: [references.bib]
execute:
  execute_notebooks: "off" # papermill has already run them
parse:
  myst_enable_extensions: [colon_fence, dollarmath, deflist]
html:
  extra_footer: <a href="status.html#the-source">Source and downloads</a>
latex: {use_jupyterbook_latex: false}
sphinx:
  config:
    # Jupyter Book's own list has sphinx_thebe too, which logs an error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - mapapsp_core.publish.sphinx_extension
    myst_heading_anchors: 3
    default_role: literal
    autodoc_typehints: none
    autodoc_member_order: bysource
    add_module_names: false
    python_use_unqualified_type_names: true
    napoleon_use_ivar: true
    bibtex_default_style: plain
    html_context: {default_mode: auto}
    nb_render_markdown_format: myst
    nb_output_stderr: error
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
