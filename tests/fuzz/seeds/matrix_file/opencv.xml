<?xml version="1.0"?>
<opencv_storage><H type_id="opencv-matrix"><rows>2</rows><cols>3</cols><dt>d</dt><data>1 0 2 0 1 3</data></H></opencv_storage>
