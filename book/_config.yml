title: MA-PaPSP, replicated
author: The mapapsp contributors
copyright: "2026"
only_build_toc_files: true
execute:
  execute_notebooks: "off" # papermill has already run them
parse:
  myst_enable_extensions: [colon_fence, dollarmath, deflist]
launch_buttons:
  notebook_interface: jupyterlab
  colab_url: ""
  binderhub_url: ""
sphinx:
  extra_extensions: [mapapsp_core.report.sphinx_offline]
  config:
    myst_heading_anchors: 3
    html_context: {default_mode: auto}
    nb_render_markdown_format: myst
    nb_output_stderr: error
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
