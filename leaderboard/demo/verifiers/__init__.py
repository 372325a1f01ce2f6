"""The demo's entries. They are uploaded and run as anyone's would be, and never imported by the site."""
